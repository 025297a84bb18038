load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")

git_repository(
    name = "ascend_fake",
    commit = "COMMIT",
    remote = "URL",
)

load("@ascend_fake//tools/bazel:deps.bzl", "ascend_fake_deps")

ascend_fake_deps()
