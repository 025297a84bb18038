"""bazelw on machines that lack things. Its PATH holds only basic tools and each test's stand-ins."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BAZELW = Path("bazelw").absolute()
VERSION = Path(".bazelversion").read_text().strip()
BASIC_TOOLS = "basename bash chmod cp dirname env flock grep mkdir mv readlink rm sed sha256sum sort touch uname"
PRINT_ARGUMENTS = 'printf "%s\\n" "$0" "$@"'


class BazelwTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.home = Path(scratch.name).resolve() / "my home"
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        for tool in BASIC_TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool) or tool)
        for tool in ("g++", "pkg-config", "python3"):
            self.program(tool, "true")
        self.program("id", "echo 0")

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def bazel(self, version):
        self.program("bazel", f'[ "$1" = --version ] && echo "bazel {version}" || {PRINT_ARGUMENTS}')

    def micromamba(self):
        self.program("real", PRINT_ARGUMENTS)
        self.program(
            "micromamba",
            'while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin" "$2/conda-meta"\n'
            'touch "$2/bin/bazel"; cp "$HOME/bin/real" "$2/bin/bazel-real"',
        )

    def bazelw(self, *arguments, **environment):
        return subprocess.run(
            [BAZELW, *arguments],
            env={"HOME": str(self.home), "PATH": str(self.bin), **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def assert_stops_with(self, message, **environment):
        result = self.bazelw("test", **environment)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn(message, result.stderr.splitlines()[-1])

    def test_a_suitable_bazel_is_used(self):
        self.bazel("7.4.0")
        self.micromamba()
        result = self.bazelw("run", "two words")
        command = result.stdout.splitlines()
        self.assertEqual([command[0], *command[-2:]], [str(self.bin / "bazel"), "run", "two words"])
        self.assertEqual(result.stderr, "")

    def test_the_pinned_bazel_is_installed_once_when_there_is_no_suitable_one(self):
        self.bazel("4.2.3")
        self.micromamba()
        first, second = self.bazelw("run", "two words"), self.bazelw("run", "two words")
        self.assertIn(f"Installing bazel={VERSION} from conda-forge", first.stderr)
        self.assertRegex(first.stdout, r"(?s)^[^\n]*/bazel-real\n.*\nrun\ntwo words\n$")
        self.assertEqual((second.stdout, second.stderr), (first.stdout, ""))

    def test_without_any_source_of_bazel_it_says_what_to_run(self):
        self.program("micromamba", "exit 1")
        self.program("curl", "exit 6")
        self.assert_stops_with("run: BAZEL=/path/to/bazel")

    def test_a_download_with_the_wrong_checksum_is_not_run_or_kept(self):
        self.program("curl", 'while [ "$1" != --output ]; do shift; done; echo "echo ran" >"$2"')
        self.assert_stops_with("wrong checksum")
        self.assertEqual(list(self.home.glob(".cache/ascend_fake/bazel*")), [])

    def test_a_wrong_bazel_setting_is_named(self):
        self.assert_stops_with("BAZEL is 'nonesuch'", BAZEL="nonesuch")

    def test_missing_packages_are_installed(self):
        self.bazel(VERSION)
        self.program("pkg-config", '[ "$2" != benchmark ]')
        self.program("apt-get", 'echo "$*" >>"$HOME/apt.log"')
        result = self.bazelw("test")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Installing libbenchmark-dev with apt-get", result.stderr)
        self.assertRegex((self.home / "apt.log").read_text(), "install .*libbenchmark-dev\n")

    def test_packages_that_cannot_be_installed_get_one_command(self):
        (self.bin / "g++").unlink()
        self.program("pkg-config", '[ "$2" != gmock_main ]')
        self.assert_stops_with("sudo apt-get install g++ libgmock-dev")
        self.program("id", "echo 1000")
        self.program("apt-get", "true")
        self.program("sudo", "exit 1")
        self.assert_stops_with("Run: sudo apt-get install g++ libgmock-dev")

    def test_an_unreachable_mirror_is_tried_again_next_time(self):
        self.bazel(VERSION)
        self.program("apt-get", '[ "$1" = indextargets ] && echo "file:/mirror stable main"')
        for _ in range(2):
            result = self.bazelw("test")
            self.assertEqual(result.stdout.splitlines()[1:], ["test"])
            self.assertIn("cannot be reached", result.stderr)


if __name__ == "__main__":
    unittest.main()
