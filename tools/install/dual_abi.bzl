"""One static library for both values of _GLIBCXX_USE_CXX11_ABI.

The two builds share most symbol names but not their layouts, so a program must get all of one and none of the other.
Each build becomes one member of the archive, and the archive's index lists only a marker for each. files/fakers_abi.h,
which pkg-config and CMake add to the user's compile options, asks for the marker that fits those options.
"""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@rules_cc//cc:defs.bzl", "CcInfo")

_CXXOPT = "//command_line_option:cxxopt"
_OLD_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"

def _both_abis_impl(settings, _attr):
    # Normally this leaves the new ABI's configuration as it is, so its objects are not compiled again.
    options = [option for option in settings[_CXXOPT] if option != _OLD_ABI]
    return {"abi0": {_CXXOPT: options + [_OLD_ABI]}, "abi1": {_CXXOPT: options}}

_both_abis = transition(implementation = _both_abis_impl, inputs = [_CXXOPT], outputs = [_CXXOPT])

def own_objects(target):
    """The object files that linking `target` takes from this project."""
    return [
        file
        for linker_input in target[CcInfo].linking_context.linker_inputs.to_list()
        if linker_input.owner.workspace_name == target.label.workspace_name
        for library in linker_input.libraries
        for file in library.pic_objects or library.objects
    ]

def _merged_object(ctx, abi):
    """Returns one object that holds the whole build and defines the marker that it is named after."""
    marker = "ascend_fake_fakers_" + abi
    merged = ctx.actions.declare_file(marker + ".o")
    objects = own_objects(ctx.split_attr.library[abi])
    toolchain = find_cpp_toolchain(ctx)
    ctx.actions.run(
        executable = toolchain.ld_executable,
        arguments = ["-r", "--defsym={}=0".format(marker), "-o", merged.path] + [file.path for file in objects],
        inputs = depset(objects, transitive = [toolchain.all_files]),
        outputs = [merged],
        mnemonic = "MergeObjects",
    )
    return merged

def _dual_abi_archive_impl(ctx):
    # lld reads the members and not the index, and takes the first that helps. Let that be the usual one.
    members = [_merged_object(ctx, abi) for abi in ("abi1", "abi0")]
    ctx.actions.run(
        executable = ctx.executable._archiver,
        arguments = [file.path for file in [ctx.outputs.out] + members],
        inputs = members,
        outputs = [ctx.outputs.out],
        mnemonic = "MarkerArchive",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([ctx.outputs.out] + members))]

dual_abi_archive = rule(
    implementation = _dual_abi_archive_impl,
    attrs = {
        "library": attr.label(mandatory = True, providers = [CcInfo], cfg = _both_abis),
        "out": attr.output(mandatory = True),
        "_archiver": attr.label(default = ":marker_archive", executable = True, cfg = "exec"),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    toolchains = use_cpp_toolchain(),
)
