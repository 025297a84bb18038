"""Packs the libraries and their public headers into an archive that is laid out as a CANN toolkit."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load(":dual_abi.bzl", "own_objects")

_HEADER_ROOTS = ["include", "pkg_inc"]

def _toolkit_path(path):
    """Turns `sim/include/ascend_fake/x.h` into `include/ascend_fake/x.h`. None if the path has no header root."""
    parts = path.split("/")
    for index, part in enumerate(parts):
        if part in _HEADER_ROOTS:
            # The fakers' headers have CANN's names, and are kept apart so that CANN's own can come first.
            return ("fakers/" if "fakers" in parts[:index] else "") + "/".join(parts[index:])
    return None

def _public_headers(ctx, context):
    """Maps each of this project's headers to its path in a toolkit. Those below no header root are internal."""
    return {
        header: _toolkit_path(header.path)
        for header in context.headers.to_list()
        if header.owner.workspace_name == ctx.label.workspace_name and
           "/_virtual_includes/" not in header.path and _toolkit_path(header.path)
    }

def _include_dirs(context, headers):
    """The toolkit's equivalents of the `includes` that lead to one of `headers`."""
    folders = context.system_includes.to_list() + context.includes.to_list()
    used = [folder for folder in folders if any([header.path.startswith(folder + "/") for header in headers])]
    return sorted({_toolkit_path(folder): None for folder in used})

def _only_object(target):
    objects = own_objects(target)
    if len(objects) != 1:
        fail("{} is installed as an object file, so it needs exactly one source".format(target.label))
    return objects[0]

def _toolkit_impl(ctx):
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [target[CcInfo].compilation_context for target in ctx.attr.headers],
    )
    headers = _public_headers(ctx, context)

    files = [(path, file) for file, path in headers.items()]
    files += [(path, _only_object(target)) for target, path in ctx.attr.objects.items()]
    for target, folder in ctx.attr.files.items():
        files += [(folder + file.basename, file) for file in target.files.to_list()]

    plan = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(plan, json.encode({
        "files": [(path, file.path) for path, file in files],
        "include_dirs": _include_dirs(context, headers),
        "version": ctx.attr.version,
    }))
    ctx.actions.run(
        executable = ctx.executable._pack,
        arguments = [plan.path, ctx.outputs.out.path],
        inputs = [plan] + [file for _, file in files],
        outputs = [ctx.outputs.out],
        mnemonic = "PackToolkit",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([ctx.outputs.out]))]

toolkit = rule(
    implementation = _toolkit_impl,
    attrs = {
        "files": attr.label_keyed_string_dict(
            doc = "The folder of each target's files. A file named `*.in` is a template.",
            allow_files = True,
        ),
        "headers": attr.label_list(doc = "Libraries whose public headers are packed.", providers = [CcInfo]),
        "objects": attr.label_keyed_string_dict(doc = "The path of each one-file library's object.", providers = [CcInfo]),
        "out": attr.output(mandatory = True),
        "version": attr.string(mandatory = True),
        "_pack": attr.label(default = ":pack", executable = True, cfg = "exec"),
    },
)
