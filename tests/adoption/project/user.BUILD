load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "user_test",
    srcs = ["user_test.cc"],
    deps = [
        "@ascend_fake//:fakers",
        "@ascend_fake//:gtest",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "program",
    srcs = ["program.c"],
    deps = ["@ascend_fake"],
)

cc_test(
    name = "permissive",
    srcs = ["permissive.c"],
    deps = ["@ascend_fake//:permissive"],
)
