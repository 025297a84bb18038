"""Each C or C++ block in the manual is a contiguous excerpt of a file in examples/ or tests/, indentation aside.

`.ci/run sources` checks that the build compiles every such file.
"""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([^\s`]*)[^`]*")
LANGUAGES = {"c", "c++", "cc", "cpp"}


def code_blocks(page: str) -> list[tuple[int, str]]:
    """The line number and text of each C or C++ block. One that is never closed runs to the end of the page."""
    blocks: list[tuple[int, str, list[str]]] = []
    fence = None
    for number, line in enumerate(page.splitlines(), 1):
        match = FENCE.fullmatch(line)
        if fence is None:
            if match:
                fence = match[1]
                blocks.append((number, match[2].lower(), []))
        elif match and match[1].startswith(fence) and not match[2]:
            fence = None
        else:
            blocks[-1][2].append(line)
    return [(number, "\n".join(lines)) for number, language, lines in blocks if language in LANGUAGES]


def whole_lines(text: str) -> str:
    return "\n" + "".join(line.strip() + "\n" for line in text.strip().splitlines())


def stray_blocks(page: str, sources: list[str]) -> list[int]:
    corpus = [whole_lines(source) for source in sources]
    return [number for number, code in code_blocks(page) if not any(whole_lines(code) in text for text in corpus)]


class ExcerptsTest(unittest.TestCase):
    def test_the_manual_shows_only_compiled_code(self):
        files = [path for folder in ("examples", "tests") for path in (ROOT / folder).rglob("*")]
        sources = [path.read_text("utf-8-sig") for path in files if path.suffix in {".c", ".cc", ".h"}]
        pages = [*ROOT.glob("README.md"), *(ROOT / "docs").rglob("*.md")]
        self.assertTrue(sources and pages, f"{ROOT} is not the checkout")
        strays = [
            f"{page.relative_to(ROOT)}:{number}"
            for page in pages
            for number in stray_blocks(page.read_text("utf-8-sig"), sources)
        ]
        if strays:
            self.fail("These blocks are in no file of examples/ or tests/:\n" + "\n".join(strays))

    def test_indentation_and_line_ends_do_not_matter(self):
        self.assertEqual(stray_blocks("- x\r\n  ```cpp\r\n  a();\r\n  b();\r\n  ```\r\n", ["{\n\ta();\n\tb();\n}"]), [])

    def test_changed_skipped_and_partial_lines_are_found(self):
        for code in ("a(1);", "a();\nc();", "();"):
            self.assertEqual(stray_blocks(f"text\n```cpp\n{code}\n```\n", ["a();\nb();\nc();"]), [2], code)

    def test_an_unclosed_block_is_checked(self):
        self.assertEqual(stray_blocks("```c++\nb();", ["a();"]), [1])

    def test_other_languages_are_left_alone(self):
        self.assertEqual(stray_blocks("````md\n```cpp\nb();\n```\n````\n```cmake\nb()\n```", ["a();"]), [])


if __name__ == "__main__":
    unittest.main()
