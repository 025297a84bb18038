"""The installer, and the tree that it writes."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

INSTALLER, ARCHIVE = (str(Path(argument).absolute()) for argument in sys.argv[1:3])
LIBRARIES = ["libacl_rt.so", "libacl_rt_impl.so", "libascendcl.so", "libascendcl_impl.so", "libruntime.so"]
RECORD = "share/ascend_fake/files.txt"


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(prefix, **environment):
    command = [INSTALLER, ARCHIVE, str(prefix)]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment}, check=False)


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


class InstallTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name).resolve()
        self.prefix = self.scratch / "my $toolkit's home"
        result = install(self.prefix)
        self.assertEqual(result.returncode, 0, result.stderr)

    def dynamic(self, library, tag):
        return re.findall(rf"\({tag}\).*\[(.*)\]", output("readelf", "--dynamic", self.prefix / "lib64" / library))

    def exports(self, library):
        table = output("nm", "--dynamic", "--defined-only", "--demangle", self.prefix / "lib64" / library)
        return {line.split(" ", 2)[2] for line in table.splitlines()}

    # KM-122, KM-123
    def test_the_tree_is_laid_out_as_a_toolkit(self):
        arch = platform.machine()
        for path in [
            "bin/setenv.bash",
            "include/acl/acl.h",
            "include/ascend_fake/gtest.h",
            "include/stub/gert_runtime_stub.h",
            "pkg_inc/runtime/rt_external.h",
            "runtime/include/acl/acl.h",
            f"{arch}-linux/devlib/linux/{arch}/libacl_rt.so",
            f"{arch}-linux/include/acl/acl.h",
            f"{arch}-linux/lib64/libascendcl.so",
        ]:
            self.assertTrue((self.prefix / path).is_file(), path)

    def test_the_fakers_cann_headers_are_kept_apart(self):
        header = "exe_graph/runtime/tiling_context.h"
        self.assertTrue((self.prefix / "fakers/include/cann" / header).is_file())
        self.assertFalse((self.prefix / "include" / header).exists())

    # KM-118, KM-121
    def test_libraries_need_only_the_c_and_cxx_runtimes(self):
        allowed = re.compile(r"(libc|libm|libdl|libpthread|librt|libstdc\+\+|libgcc_s|ld-linux.*)\.so\.\d")
        for library in LIBRARIES:
            needed = [name for name in self.dynamic(library, "NEEDED") if not allowed.fullmatch(name)]
            forwards = library != "libruntime.so"
            self.assertEqual(needed, ["libruntime.so"] if forwards else [], library)
            self.assertEqual(self.dynamic(library, "R(?:UN)?PATH"), ["$ORIGIN"] if forwards else [], library)
            self.assertEqual(self.dynamic(library, "SONAME"), [library])

    def test_the_machine_is_never_unloaded(self):
        self.assertIn("NODELETE", output("readelf", "--dynamic", self.prefix / "lib64/libruntime.so"))

    def test_libraries_export_only_their_own_names(self):
        ours = re.compile(r"(rt|acl|ascend_fake_)\w+$|(.* )?(ge|ascend_fake)::")
        for library in LIBRARIES:
            foreign = [name for name in self.exports(library) if not ours.match(name) or "absl::" in name]
            self.assertEqual(foreign, [], library)

    # KM-116, KM-117, KM-119, KM-120
    def test_each_library_exports_what_canns_does(self):
        self.assertLessEqual({"rtMalloc", "aclrtMallocImpl"}, self.exports("libruntime.so"))
        for name in ("libascendcl", "libacl_rt"):
            self.assertIn("aclrtMalloc", self.exports(f"{name}.so"))
            self.assertIn("aclrtMallocImpl", self.exports(f"{name}_impl.so"))

    def test_canns_other_acl_libraries_can_be_linked_by_name(self):
        for library, function in [
            ("libacl_tdt_channel.so", "acltdtCreateChannel"),
            ("libacl_tdt_queue.so", "acltdtCreateQueue"),
            ("libascend_dump.so", "aclmdlInitDump"),
            ("libmsprofiler.so", "aclprofInit"),
        ]:
            self.assertIn(function, self.exports(library))

    def test_set_env_follows_a_moved_tree_and_can_be_repeated(self):
        moved = self.prefix.rename(self.scratch / "moved $tree's")
        script = 'set -eu; . "$1/set_env.sh"; . "$1/bin/setenv.bash"; printenv ASCEND_HOME_PATH LD_LIBRARY_PATH'
        for before, after in [({}, ""), ({"LD_LIBRARY_PATH": "/a b"}, ":/a b")]:
            printed = output("bash", "-c", script, "bash", moved, env={"PATH": os.environ["PATH"], **before})
            self.assertEqual(printed.splitlines(), [str(moved), f"{moved}/lib64{after}"])

    def test_an_update_drops_old_files_and_keeps_the_users(self):
        installed = files_below(self.prefix)
        (self.prefix / "include/mine.h").touch()
        (self.prefix / "include/retired.h").touch()
        with (self.prefix / RECORD).open("a") as record:
            record.write("include/retired.h\n")
        self.assertEqual(install(self.prefix).returncode, 0)
        self.assertEqual(files_below(self.prefix), installed | {"include/mine.h"})

    def test_an_update_deletes_nothing_outside_the_prefix(self):
        (self.scratch / "precious").touch()
        (self.prefix / RECORD).write_text("../precious\n")
        self.assertIn("outside", install(self.prefix).stderr)
        self.assertTrue((self.scratch / "precious").exists())

    def test_a_real_toolkit_is_left_alone(self):
        real = self.scratch / "cann"
        (real / "lib64").mkdir(parents=True)
        (real / "lib64/libruntime.so").write_text("real")
        result = install(real)
        self.assertEqual(result.returncode, 1)
        self.assertIn("libruntime.so exists and is not from ascend_fake", result.stderr)
        self.assertEqual(files_below(real), {"lib64/libruntime.so"})
        self.assertEqual((real / "lib64/libruntime.so").read_text(), "real")

    def test_a_relative_prefix_starts_where_bazel_was_run(self):
        self.assertEqual(install("here", BUILD_WORKING_DIRECTORY=str(self.scratch)).returncode, 0)
        self.assertEqual(files_below(self.scratch / "here"), files_below(self.prefix))

    def test_a_bad_prefix_is_explained(self):
        self.assertIn("PREFIX is empty", install("").stderr)
        self.assertRegex(install(self.prefix / "set_env.sh").stderr, "^Cannot install .*Not a directory")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
