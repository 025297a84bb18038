"""Tools preloaded on whole programs, and origins looked up in a process that links no runtime."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path("tests/intercept").absolute()
LOGGER = HERE / "liblogging_tool.so"
THIRD_PARTY = HERE / "libthird_party_tool.so"
OTHER_RUNTIME = HERE / "libother_runtime.so"
GUARD = Path("examples/tools/libmemory_guard.so").absolute()
PROFILER = Path("examples/tools/liblaunch_profiler.so").absolute()
RUNTIME_LIBRARIES = ["libruntime.so", "libacl_rt_impl.so", "libascendcl_impl.so"]


def run(binary, *arguments, preload=(), **variables):
    """The lines of standard output and standard error. The program must succeed."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("ASCEND_")}
    environment |= {key: str(value) for key, value in variables.items()}
    environment["LD_PRELOAD"] = " ".join(map(str, preload))
    # A sanitizer's library would otherwise insist on coming before the tools.
    environment["ASAN_OPTIONS"] = environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    command = [HERE / binary, *map(str, arguments)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=50, check=False)
    assert result.returncode == 0, f"exit status {result.returncode}:\n{result.stdout}{result.stderr}"
    return result.stdout.splitlines(), result.stderr.splitlines()


def toolkit(libraries):
    """A new ASCEND_HOME_PATH, whose lib64/ has a copy of each value under its key."""
    home = Path(tempfile.mkdtemp(dir=os.environ["TEST_TMPDIR"]))
    (home / "lib64").mkdir()
    for name, source in libraries.items():
        shutil.copy(source, home / "lib64" / name)
    return home


class ExportTest(unittest.TestCase):
    CALLS = ("malloc of 100 bytes gave 0", "malloc of 0 bytes gave 100000", "program got 100000")

    def test_hooks_run_around_successes_and_errors(self):
        self.assertEqual(run("program", "calls", preload=[LOGGER]), (list(self.CALLS), []))

    def test_a_hooks_own_call_is_not_intercepted_and_rt_functions_are(self):
        output, _ = run("program", "counts", preload=[LOGGER])
        self.assertEqual(output, ["the hook counts 8 devices", "rtGetDeviceCount", "program counts 8 and 8"])

    def test_calls_stay_on_the_programs_runtime_when_the_toolkit_has_another(self):
        home = toolkit({"libruntime.so": OTHER_RUNTIME})
        output, _ = run("program", "counts", preload=[LOGGER], ASCEND_HOME_PATH=home)
        self.assertEqual(output[-1], "program counts 8 and 8")

    def test_tools_stack_in_preload_order(self):
        self.assertEqual(run("program", "calls", preload=[LOGGER, GUARD])[0], list(self.CALLS))
        self.assertEqual(run("program", "calls", preload=[GUARD, LOGGER])[0][0], "malloc of 640 bytes gave 0")

    def test_a_third_party_sees_each_call_once(self):
        for library in RUNTIME_LIBRARIES:
            for ahead in [], [LOGGER]:
                with self.subTest(library=library, ahead=ahead):
                    path = Path("runtime", library).absolute()
                    output, errors = run("program", "calls", preload=[*ahead, THIRD_PARTY], ORIGIN_LIBRARY=path)
                    seen = [line for line in output if not line.startswith("malloc of")]
                    self.assertEqual(seen, ["third party sees 100", "third party sees 0", "program got 100000"])
                    self.assertEqual(errors, [])


class OriginTest(unittest.TestCase):
    def assert_each_thread(self, lines, *arguments, **options):
        output, errors = run("origin_probe", *arguments, **options)
        self.assertCountEqual(output, lines * 4)
        return errors

    def assert_found(self, *arguments, count=42, **options):
        errors = self.assert_each_thread(["intercepted", f"result 0 count {count}"], *arguments, **options)
        self.assertEqual(errors, [])

    def test_is_in_whichever_toolkit_library_has_it(self):
        for library in RUNTIME_LIBRARIES:
            with self.subTest(library):
                others = dict.fromkeys(RUNTIME_LIBRARIES, THIRD_PARTY)
                self.assert_found(ASCEND_HOME_PATH=toolkit(others | {library: OTHER_RUNTIME}))

    def test_is_in_the_next_library(self):
        self.assert_found(preload=[OTHER_RUNTIME])

    def test_is_in_a_runtime_that_was_loaded_privately(self):
        self.assert_found("load", Path("runtime/libruntime.so").absolute(), count=8)

    def test_is_in_the_tools_named_library(self):
        self.assert_found("tool", OTHER_RUNTIME, preload=[Path("runtime/libruntime.so").absolute()])

    def test_is_in_its_own_named_library(self):
        self.assert_each_thread(["result 0 count 42"], "named", OTHER_RUNTIME)

    def test_a_failure_says_once_what_it_tried(self):
        home = toolkit({"libruntime.so": THIRD_PARTY})
        errors = self.assert_each_thread(["intercepted", "result 500000 count 0"], ASCEND_HOME_PATH=home)
        self.assertEqual(errors.count("ascend_fake: found no origin for aclrtGetDeviceCountImpl. Tried:"), 1)
        self.assertIn("  the libraries loaded after this one: no such symbol", errors)
        self.assertIn(f"  {home}/lib64/libruntime.so: no such symbol", errors)
        self.assertRegex(errors[-1], "lib64/libascendcl_impl.so: .*No such file")

    def test_a_failure_names_the_missing_variable(self):
        errors = self.assert_each_thread(["intercepted", "result 500000 count 0"])
        self.assertIn("ASCEND_HOME_PATH: not set", errors[-1])

    def test_a_named_library_has_no_substitute(self):
        errors = self.assert_each_thread(["result 500000 count 0"], "named", "libabsent.so", preload=[OTHER_RUNTIME])
        self.assertRegex(errors[-1], "libabsent.so: .*No such file")

    def test_a_tool_is_never_its_own_origin(self):
        errors = self.assert_each_thread(["intercepted", "result 500000 count 0"], "tool", "")
        self.assertIn("this tool's own definition", errors[-1])


class MemoryGuardTest(unittest.TestCase):
    REPORT = (
        "memory_guard: allocation {} has 100 bytes, but bytes [128, 140) were written. "
        "Kernels since the last wait: fill"
    )

    def errors(self, *arguments):
        return run("program", *arguments, preload=[GUARD])[1]

    def test_reports_an_overflow_once_at_the_wait_after_it(self):
        self.assertEqual(self.errors("fill", 140), [self.REPORT.format(2), "program waited"])

    def test_allows_the_rest_of_the_last_block(self):
        self.assertEqual(self.errors("fill", 128), ["program waited"])

    def test_looks_before_a_free_that_waits(self):
        self.assertEqual(self.errors("fill-and-free", 140), [self.REPORT.format(1)])

    def test_guards_a_captured_graph(self):
        self.assertEqual(self.errors("capture", 140), [self.REPORT.format(1)])
        self.assertEqual(self.errors("capture", 100), [])

    def test_adds_no_wait(self):
        self.assertEqual(self.errors("release-later"), [])


class LaunchProfilerTest(unittest.TestCase):
    def rows(self, *arguments, preload=(PROFILER,)):
        """(launches, timed, mean microseconds, argument bytes) by kernel."""
        errors = run("program", *arguments, preload=preload)[1]
        self.assertEqual(errors[0], "launch_profiler:")
        cells = [line.split(maxsplit=5) for line in errors[2:]]
        return {row[5]: (int(row[0]), int(row[1]), round(float(row[3]), -1), int(row[4])) for row in cells}

    def test_counts_and_times_the_launches_that_succeed(self):
        for fills, preload in (3, [PROFILER]), (70000, [PROFILER]), (3, [GUARD, PROFILER]):
            with self.subTest(fills=fills, preload=preload):
                self.assertEqual(
                    self.rows("mixed", fills, preload=preload),
                    {"fill in binary 1": (fills, fills, 300, 16), "idle in binary 1": (2, 2, 2000, 40)},
                )

    def test_times_the_kernel_and_not_the_wait_ahead_of_it(self):
        self.assertEqual(self.rows("release-later"), {"idle in binary 1": (1, 1, 2000, 16)})

    def test_counts_a_captured_launch_without_timing_it(self):
        self.assertEqual(self.rows("capture", 100), {"fill in binary 1": (1, 0, 0, 16)})

    def test_is_silent_without_launches(self):
        self.assertEqual(run("program", "calls", preload=[PROFILER])[1], [])


if __name__ == "__main__":
    unittest.main()
