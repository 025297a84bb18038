"""Compiler options shared by the project's BUILD files."""

COPTS = [
    "-std=c++17",
    "-Wall",
    "-Wextra",
]

# For code inside the shared libraries. Tests are built unoptimised, and the runtime under them should still be fast.
LIBRARY_COPTS = COPTS + [
    "-O2",
    "-DNDEBUG",
    "-fPIC",
    "-fno-plt",
    "-fno-stack-protector",
    "-fomit-frame-pointer",
    "-fno-semantic-interposition",
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
]
