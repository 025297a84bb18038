"""The libraries that ascend_fake needs. In a WORKSPACE:

    load("@ascend_fake//tools/bazel:deps.bzl", "ascend_fake_deps")

    ascend_fake_deps()

A repository that is already defined under one of these names is kept.
"""

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")

ABSEIL_VERSION = "20220623.1"

_TARGET = """
cc_library(
    name = "{name}",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _pkg_config(ctx, *arguments):
    result = ctx.execute(["pkg-config"] + list(arguments))
    if result.return_code != 0:
        fail("@{} comes from the system, and pkg-config cannot find it. Install it (on Debian or Ubuntu: {}).\n{}".format(
            ctx.name,
            "sudo apt-get install pkg-config " + ctx.attr.debian_package,
            result.stderr,
        ))
    return result.stdout.strip()

def _system_library_impl(ctx):
    first_module = ctx.attr.targets.values()[0]
    include_dir = _pkg_config(ctx, "--variable=includedir", first_module)
    include_dir = include_dir or _pkg_config(ctx, "--variable=prefix", first_module) + "/include"
    for folder in ctx.attr.header_folders:
        ctx.symlink(include_dir + "/" + folder, "include/" + folder)

    build = 'load("@rules_cc//cc:defs.bzl", "cc_library")\n'
    for name, module in ctx.attr.targets.items():
        linkopts = [flag for flag in _pkg_config(ctx, "--libs", module).split(" ") if flag]
        linkopts += ["-Wl,-rpath," + flag[2:] for flag in linkopts if flag.startswith("-L")]
        build += _TARGET.format(name = name, linkopts = linkopts)
    ctx.file("BUILD.bazel", build)

_system_library = repository_rule(
    doc = "Offers an installed library under the labels that its own BUILD file would have.",
    implementation = _system_library_impl,
    attrs = {
        "debian_package": attr.string(doc = "Named in the error when the library is missing."),
        "header_folders": attr.string_list(doc = "Its folders below the include directory."),
        "targets": attr.string_dict(doc = "The pkg-config module of each target."),
    },
    configure = True,
    environ = ["PKG_CONFIG_PATH"],
)

# buildifier: disable=unnamed-macro
def ascend_fake_deps():
    """Defines Abseil, GoogleTest, Google Benchmark and nlohmann/json."""

    # Built from source: it goes into a shared library, and Debian's archives are not position-independent.
    maybe(
        http_archive,
        name = "com_google_absl",
        sha256 = "91ac87d30cc6d79f9ab974c51874a704de9c2647c40f6932597329a282217ba8",
        strip_prefix = "abseil-cpp-" + ABSEIL_VERSION,
        urls = ["https://github.com/abseil/abseil-cpp/archive/refs/tags/{}.tar.gz".format(ABSEIL_VERSION)],
    )
    maybe(
        _system_library,
        name = "com_google_googletest",
        debian_package = "libgmock-dev",
        header_folders = ["gmock", "gtest"],
        targets = {"gtest": "gmock", "gtest_main": "gmock_main"},
    )
    maybe(
        _system_library,
        name = "com_github_google_benchmark",
        debian_package = "libbenchmark-dev",
        header_folders = ["benchmark"],
        targets = {"benchmark": "benchmark"},
    )
    maybe(
        _system_library,
        name = "nlohmann_json",
        debian_package = "nlohmann-json3-dev",
        header_folders = ["nlohmann"],
        targets = {"json": "nlohmann_json"},
    )
