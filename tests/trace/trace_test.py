"""Reads the pictures that the programs in scenarios.cc leave."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SCENARIOS = Path(os.environ["SCENARIOS"]).absolute()
ODD_NAME = 'a"b\\N\n&lt;%s\ufffd\u4e2d\\'
DOT_STRING = r'"((?:[^"\\\n]|\\.)*)"'


class Trace:
    def __init__(self, path):
        self.events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
        self.lanes = {(e["pid"], e["tid"]): e["args"]["name"] for e in self.where(name="thread_name")}

    def where(self, **fields):
        return [e for e in self.events if all(e.get(key) == value for key, value in fields.items())]

    def lane(self, event):
        return self.lanes[event["pid"], event["tid"]]

    def kernels(self):
        return [e["name"] for e in self.events if "blocks" in e.get("args", {})]


class Graph:
    def __init__(self, path):
        self.text = path.read_text(encoding="utf-8")
        labels = re.findall(rf"^ *(\w+) \[label={DOT_STRING}", self.text, re.MULTILINE)
        self.nodes = {label.split("\\ncall")[0]: node for node, label in labels}
        edges = re.findall(r"(\w+) -> (\w+) \[(.*)\]", self.text)
        self.arrows = [(a, b) for a, b, style in edges if "color=red" not in style]
        self.red = [{a, b} for a, b, style in edges if "color=red" in style]

    def leads(self, first, second):
        reached = {self.nodes[first]}
        for _ in self.arrows:
            reached |= {b for a, b in self.arrows if a in reached}
        return self.nodes[second] in reached


class Base(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_scenario(self, *args, status=0, **variables):
        result = subprocess.run(
            [SCENARIOS, *args],
            cwd=self.folder,
            env={**os.environ, **variables},
            capture_output=True,
            errors="replace",
            check=False,
        )
        if status is None:
            self.assertGreater(result.returncode, 0)
        else:
            self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def draw(self, scenario, **options):
        self.run_scenario(scenario, "out", **options)
        self.trace = Trace(self.folder / "out.json")
        self.graph = Graph(self.folder / "out.dot")
        self.text = (self.folder / "out.txt").read_text(encoding="utf-8")


class PicturesTest(Base):
    def test_tasks_have_their_lanes_names_ids_and_arguments(self):
        self.draw("pipeline")
        (produce,) = self.trace.where(name="produce")
        (consume,) = self.trace.where(name="consume")
        (copy,) = self.trace.where(name="copy device to host")
        self.assertEqual(
            [self.trace.lane(e) for e in (produce, consume, copy)],
            ['stream "producer"', 'stream "consumer"', "host thread 2"],
        )
        self.assertEqual(produce["dur"], 5)
        self.assertGreaterEqual(consume["ts"], produce["ts"] + 5)
        self.assertEqual(produce["args"]["arguments"], 'buffer "data" + 64, 7')
        self.assertEqual((produce["args"]["blocks"], produce["args"]["task id"]), (4, 0))
        self.assertEqual(consume["args"]["task id"], 1)
        self.assertNotEqual(produce["args"]["stream id"], consume["args"]["stream id"])
        self.assertEqual(copy["args"]["arguments"], '16 bytes from buffer "data" to pageable memory')

    def test_arrows_go_from_record_to_wait_and_to_the_host(self):
        self.draw("pipeline")
        arrows = []
        for start in self.trace.where(ph="s"):
            (end,) = self.trace.where(ph="f", id=start["id"])
            self.assertLessEqual(start["ts"], end["ts"])
            arrows.append((self.trace.lane(start), self.trace.lane(end)))
        self.assertEqual(
            arrows,
            [
                ('stream "producer"', 'stream "consumer"'),
                ('stream "consumer"', "host thread 1"),
                ('stream "producer"', "host thread 1"),
            ],
        )

    def test_counts_memory_in_use(self):
        self.draw("pipeline")
        counts = self.trace.where(ph="C", name="device 0 memory")
        self.assertEqual([e["args"]["bytes"] for e in counts], [1024, 1536, 1024, 0])

    def test_graph_has_a_path_for_each_order(self):
        self.draw("pipeline")
        self.assertTrue(self.graph.leads("produce", "consume"))
        self.assertTrue(self.graph.leads("consume", "afterwards"))
        self.assertTrue(self.graph.leads("afterwards", "aclrtMemcpy"))
        self.assertFalse(self.graph.leads("consume", "produce"))
        self.assertEqual(self.graph.red, [])
        self.assertEqual(self.trace.where(cat="finding"), [])

    def test_a_race_is_marked_in_all_three(self):
        self.draw("race", status=66)
        marks = self.trace.where(name="[stream-race]")
        self.assertCountEqual([self.trace.lane(e) for e in marks], ['stream "producer"', 'stream "consumer"'])
        self.assertIn('"data"', marks[0]["args"]["summary"])
        self.assertFalse(self.graph.leads("produce", "consume"))
        self.assertEqual(self.graph.red, [{self.graph.nodes["produce"], self.graph.nodes["consume"]}])
        self.assertCountEqual(re.findall(r"(\w+): .*<-- stream-race", self.text), ["produce", "consume"])

    def test_names_stay_text(self):
        self.draw("odd_names")
        self.assertEqual(self.trace.kernels(), [ODD_NAME, '"' * 100000])
        self.assertIn(f'stream "{ODD_NAME}"', self.trace.lanes.values())
        self.assertIn('a\\"b\\\\\\\\N\\\\n&amp;lt;%s\ufffd\u4e2d\\\\\\\\', self.graph.nodes)
        for line in self.graph.text.splitlines():
            self.assertNotIn('"', re.sub(DOT_STRING, "", line))
            self.assertLess(len(line), 16000)
        self.assertEqual(len(self.text.splitlines()), 4)

    def test_replays_are_drawn_and_their_recording_is_only_noted(self):
        self.draw("graph")
        self.assertEqual(
            [self.trace.lane(e) for e in self.trace.where(cat="kernel")], ['stream "capturing", replayed'] * 2
        )
        self.assertEqual(len(self.trace.where(cat="recorded", name="step")), 1)

    def test_drawing_runs_nothing(self):
        self.draw("pending")
        self.assertEqual([e["cat"] for e in self.trace.where(name="pending")], ["not run"])
        self.assertRegex(self.text, "not run .* pending")

    def test_an_empty_timeline_is_a_valid_file(self):
        self.draw("nothing")
        self.assertEqual((self.trace.events, self.graph.nodes, self.text), ([], {}, ""))

    def test_the_text_stays_short(self):
        self.draw("many", TASKS="4000")
        self.assertEqual(len(self.trace.kernels()), 2000)
        self.assertLess(len(self.text.splitlines()), 80)

    def test_a_bad_path_is_named_with_its_cause(self):
        error = self.run_scenario("pipeline", "missing/out", status=3)
        self.assertRegex(error, "missing/out.json.*No such file")
        (self.folder / "full.json").symlink_to("/dev/full")
        self.assertRegex(self.run_scenario("pipeline", "full", status=3), "full.json.*No space")


class EnvironmentTest(Base):
    def trace_of(self, scenario):
        self.run_scenario(scenario, ASCEND_FAKE_TRACE="env.json")
        return Trace(self.folder / "env.json")

    def test_work_left_at_exit_is_in_the_trace(self):
        (self.folder / "env.json").write_text("an earlier run " * 10000)
        self.assertEqual(len(self.trace_of("pending").where(name="pending")), 1)

    def test_each_machine_is_a_process(self):
        trace = self.trace_of("two_machines")
        self.assertEqual([e["pid"] for e in trace.where(name="produce")], [1, 2])
        starts = trace.where(ph="s")
        self.assertEqual([e["pid"] for e in starts], [1, 1, 1, 2, 2, 2])
        self.assertEqual(len({e["id"] for e in starts}), 6)

    def test_children_write_files_of_their_own(self):
        self.assertEqual(self.trace_of("children").kernels(), ["parent"])
        children = [Trace(path).kernels()[-1] for path in self.folder.glob("env.*.json")]
        self.assertCountEqual(children, ["forked", "pending"])

    def test_a_bad_path_stops_the_program_at_once(self):
        error = self.run_scenario("pipeline", "out", status=None, ASCEND_FAKE_TRACE="missing/env.json")
        self.assertRegex(error, "ASCEND_FAKE_TRACE.*missing/env.json.*No such file")
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
