"""Turns api/table/ into headers: `python3 api/generator/main.py api OUTPUT`."""

import argparse
from pathlib import Path

import c_headers
import lists
import table

_NOTICE = "/* Generated from api/table/ by ascend_fake. Edit the table, not this file. */"
_LISTS = "include/ascend_fake/generated/"


def generate(api_folder: Path) -> dict[str, list[str]]:
    """The lines of each output file, by its path."""
    api = table.read(api_folder / "table")
    overloads = (api_folder / "include/acl/acl_rt_api.h").read_text(encoding="utf-8")
    return {c_headers.install_path(header): c_headers.render(api, header) for header in api.includes} | {
        _LISTS + "acl_functions.inc": lists.functions(each for each in api.functions if each.is_acl),
        _LISTS + "rt_functions.inc": lists.functions(each for each in api.functions if not each.is_acl),
        _LISTS + "error_codes.inc": lists.error_codes(api),
        _LISTS + "api_enum.h": lists.api_enum(api),
        _LISTS + "c_headers.h": lists.c_headers(api),
        _LISTS + "symbols.h": lists.symbols(api),
        _LISTS + "overloaded_signatures.h": lists.overloaded_signatures(api, overloads),
        "layouts.inc": lists.layouts(api),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("api_folder", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    for name, lines in generate(arguments.api_folder).items():
        path = arguments.output / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([_NOTICE, *lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
