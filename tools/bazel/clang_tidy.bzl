"""Runs clang-tidy on each source file as a cached build action, with the options that the file is compiled with."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")

_LANGUAGE_FLAGS = ("-std=", "-D", "-U", "-I", "-include")

def _compiler_arguments(ctx, context):
    arguments = ctx.actions.args()
    arguments.add_all([flag for flag in ctx.fragments.cpp.cxxopts + ctx.rule.attr.copts if flag.startswith(_LANGUAGE_FLAGS)])
    arguments.add_all(depset(transitive = [context.defines, context.local_defines]), format_each = "-D%s")
    arguments.add_all(context.quote_includes, before_each = "-iquote")
    arguments.add_all(context.includes, before_each = "-I")

    # Bazel treats `includes` as system folders, which would hide our public headers from every check.
    for folder in context.system_includes.to_list():
        arguments.add("-isystem" if folder.startswith(("bazel-out/", "external/")) else "-I", folder)
    arguments.add_all(context.external_includes, before_each = "-isystem")
    return arguments

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or not hasattr(ctx.rule.attr, "copts"):
        return []

    # A binary's CcInfo leaves out its dependencies, and a library's its implementation_deps.
    deps = ctx.rule.attr.deps + getattr(ctx.rule.attr, "implementation_deps", [])
    own = target[CcInfo].compilation_context
    local = cc_common.create_compilation_context(defines = depset(ctx.rule.attr.local_defines))
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [own, local] + [dep[CcInfo].compilation_context for dep in deps if CcInfo in dep],
    )
    arguments = _compiler_arguments(ctx, context)

    stamps = []
    for source in ctx.rule.files.srcs:
        if not source.is_source or source.extension != "cc" or "/generated/" in source.path:
            continue
        stamp = ctx.actions.declare_file("_clang_tidy/{}/{}.ok".format(target.label.name, source.short_path))
        ctx.actions.run_shell(
            command = 'report=$("${@:2}" 2>&1) && touch "$1" || { echo "$report"; exit 1; }',
            arguments = [
                stamp.path,
                ctx.attr.clang_tidy,
                "--quiet",
                "--config-file=" + ctx.file._config.path,
                source.path,
                "--",
                arguments,
            ],
            inputs = depset([source, ctx.file._config], transitive = [context.headers]),
            outputs = [stamp],
            mnemonic = "ClangTidy",
            progress_message = "Running clang-tidy on " + source.short_path,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "clang_tidy": attr.string(doc = "The program's absolute path."),
        "_config": attr.label(allow_single_file = True, default = "//:.clang-tidy"),
    },
    fragments = ["cpp"],
)
