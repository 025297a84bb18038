"""Reads api/table/, the one description of CANN's C interface. The columns are explained in api/README.md."""

import ast
import csv
import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

_Row = TypeVar("_Row")


@dataclasses.dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    default: str


@dataclasses.dataclass(frozen=True)
class Function:
    name: str
    header: str
    result: str
    parameter_list: str

    @property
    def is_acl(self) -> bool:
        return self.name.startswith("acl")

    @property
    def is_variadic(self) -> bool:
        return self.parameter_list.endswith("...")

    @property
    def parameters(self) -> list[Parameter]:
        """The fixed parameters, with arrays as the pointers that they decay to."""
        return [
            Parameter(name, re.sub(r"\[\]$", " *", type_), default)
            for name, type_, default in re.findall(r"(\w+): ([^;=]+?)(?: = ([^;]+))?(?:; |$)", self.parameter_list)
        ]


@dataclasses.dataclass(frozen=True)
class Type:
    name: str
    header: str
    kind: str
    underlying: str
    size: str
    align: str
    unless_defined: str


@dataclasses.dataclass(frozen=True)
class Field:
    owner: str
    path: str
    type: str
    offset: str
    size: str
    bits: str

    @property
    def name(self) -> str:
        """The last part of the path; empty for an anonymous union."""
        return self.path.rpartition(".")[2].replace("<anonymous>", "")

    @property
    def parent(self) -> str:
        return self.path.rpartition(".")[0]


@dataclasses.dataclass(frozen=True)
class Constant:
    name: str
    header: str
    kind: str
    type: str
    value: str


@dataclasses.dataclass(frozen=True)
class Macro:
    signature: str
    header: str
    definition: str


@dataclasses.dataclass(frozen=True)
class Table:
    includes: dict[str, list[str]]
    functions: list[Function]
    types: list[Type]
    fields: list[Field]
    constants: list[Constant]
    macros: list[Macro]


def _rows(path: Path, row_type: type[_Row], headers: dict[str, list[str]]) -> Iterator[_Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        columns = next(reader)
        for cells in filter(None, reader):
            where = f"{path}:{reader.line_num}"
            if len(cells) > len(columns):
                raise SystemExit(f"{where}: {len(cells)} cells, but the columns are {', '.join(columns)}")
            cells += [""] * (len(columns) - len(cells))  # Editors strip trailing tabs.
            if columns[1] == "header" and cells[1] not in headers:
                raise SystemExit(f"{where}: header '{cells[1]}' is not in headers.bzl")
            yield row_type(*cells)


def read(folder: Path) -> Table:
    includes = ast.literal_eval((folder / "headers.bzl").read_text(encoding="utf-8").partition("HEADERS = ")[2])
    return Table(
        includes=includes,
        functions=list(_rows(folder / "functions.tsv", Function, includes)),
        types=list(_rows(folder / "types.tsv", Type, includes)),
        fields=list(_rows(folder / "fields.tsv", Field, includes)),
        constants=list(_rows(folder / "constants.tsv", Constant, includes)),
        macros=list(_rows(folder / "macros.tsv", Macro, includes)),
    )
