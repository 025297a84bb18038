"""Prints `passed<TAB>name` or `failed<TAB>name` for each test case in a file of Bazel's build events."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def cases(result: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    """Yields the name of each case that ran in one test program, and whether it passed."""
    for output in result.get("testActionOutput", []):
        if output["name"] != "test.xml":
            continue
        try:
            report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
        except ElementTree.ParseError:  # The program died while writing it, which its status shows.
            return
        for case in report.iter("testcase"):
            if case.get("status") != "notrun" and case.find("skipped") is None:
                passed = case.find("failure") is None and case.find("error") is None
                yield f"{case.get('classname', '')}.{case.get('name')}", passed


def main(events: Path) -> None:
    for line in events.read_text(encoding="utf-8").splitlines():
        event = json.loads(line)
        if "testResult" not in event:
            continue
        outcomes = list(cases(event["testResult"]))
        # A sanitizer can fail a program after its last case has passed.
        if event["testResult"]["status"] != "PASSED" and all(passed for _, passed in outcomes):
            outcomes.append(("(exit status)", False))
        for name, passed in outcomes:
            print(f"{'passed' if passed else 'failed'}\t{event['id']['testResult']['label']} {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
