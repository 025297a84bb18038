"""Packs the libraries and their public headers into an archive that is laid out as a CANN toolkit."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

_HEADER_ROOTS = ["include", "pkg_inc"]

def _below_header_root(path):
    """Turns `sim/include/ascend_fake/x.h` into `include/ascend_fake/x.h`. None if the path has no such root."""
    parts = path.split("/")
    for index, part in enumerate(parts):
        if part in _HEADER_ROOTS:
            return "/".join(parts[index:])
    return None

def _compilation_contexts(targets):
    return [target[CcInfo].compilation_context for target in targets]

def _headers(ctx, targets):
    """Maps each header of this project that the targets offer to its path in a toolkit."""
    headers = {}
    for context in _compilation_contexts(targets):
        for header in context.headers.to_list():
            if header.owner.workspace_name != ctx.label.workspace_name or "/_virtual_includes/" in header.path:
                continue
            headers[header] = _below_header_root(header.short_path)
            if not headers[header]:
                fail("{} is public, so it has to be below a folder named one of {}".format(header.owner, _HEADER_ROOTS))
    return headers

def _include_dirs(targets, headers):
    """The toolkit's equivalents of the targets' `includes` that lead to one of `headers`."""
    folders = {"include": None}
    for context in _compilation_contexts(targets):
        for folder in context.system_includes.to_list() + context.includes.to_list():
            if any([header.path.startswith(folder + "/") for header in headers]):
                folders[_below_header_root(folder)] = None
    return [folder for folder in folders if folder]

def _only_object(target):
    libraries = [
        library
        for linker_input in target[CcInfo].linking_context.linker_inputs.to_list()
        if linker_input.owner == target.label
        for library in linker_input.libraries
    ]
    objects = [file for library in libraries for file in library.pic_objects or library.objects]
    if len(objects) != 1:
        fail("{} is installed as an object file, so it needs exactly one source".format(target.label))
    return objects[0]

def _toolkit_impl(ctx):
    headers = _headers(ctx, ctx.attr.headers)
    faker_headers = {file: path for file, path in _headers(ctx, ctx.attr.fakers).items() if file not in headers}

    files = [(path, file) for file, path in headers.items()]
    files += [("fakers/" + path, file) for file, path in faker_headers.items()]
    files += [(path, _only_object(target)) for target, path in ctx.attr.objects.items()]
    for target, folder in ctx.attr.files.items():
        files += [(folder + file.basename, file) for file in target.files.to_list()]

    plan = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(plan, json.encode({
        "faker_include_dirs": ["fakers/" + folder for folder in _include_dirs(ctx.attr.fakers, faker_headers)],
        "files": [(path, file.path) for path, file in files],
        "include_dirs": _include_dirs(ctx.attr.headers, headers),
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
        "fakers": attr.label_list(
            doc = "Libraries whose further headers go below fakers/, where CANN's own can take their place.",
            providers = [CcInfo],
        ),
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
