"""Links one of the libraries that stand in for CANN's."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def shared_library(name, deps, linkopts = [], linker_inputs = []):
    cc_binary(
        name = name,
        additional_linker_inputs = linker_inputs,
        linkopts = linkopts + [
            "-Wl,-soname," + name,
            "-Wl,--version-script=$(location :exports.lds)",
        ] + select({
            ":strict": ["-Wl,-z,defs"],
            "//conditions:default": [],
        }),
        linkshared = True,
        deps = deps + [":exports.lds"],
    )

def forwarding_library(name, deps):
    # libruntime.so is named by path and not in srcs, where Bazel would add run paths into its own output tree.
    shared_library(
        name = name,
        linker_inputs = [":libruntime.so"],
        linkopts = [
            "-Wl,--push-state,--no-as-needed",
            "$(location :libruntime.so)",
            "-Wl,--pop-state",
            "-Wl,-rpath,$$ORIGIN",
        ],
        deps = deps,
    )
