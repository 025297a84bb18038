workspace(name = "ascend_fake")

load("//tools/bazel:deps.bzl", "ascend_fake_deps")

ascend_fake_deps()
