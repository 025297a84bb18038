"""Writes the CANN-compatible C headers."""

import posixpath
import re
from collections.abc import Iterator

from table import Constant, Field, Function, Table, Type

_LITERAL_SUFFIXES = {"int": "", "unsigned int": "U", "unsigned long": "UL", "unsigned long long": "ULL"}

# The only C++ member in CANN's C types.
_CONSTRUCTORS = {
    "dim3": "constexpr dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1)"
    " : x(width), y(height), z(depth) {}"
}


def install_path(header: str) -> str:
    """Where a header lies in a toolkit."""
    return ("include/" if header.startswith("acl/") else "pkg_inc/runtime/") + header


def declare(type_: str, name: str) -> str:
    """Puts `name` where C wants it in `type_`: `int[4]` gives `int x[4]`, and `void (*)(int)` `void (*x)(int)`."""
    before, after = re.findall(r"^([^)[]*)(.*)$", type_)[0]
    return f"{before}{'' if before.endswith('*') else ' '}{name}{after}"


def _cxx_only(*lines: str) -> list[str]:
    return ["#ifdef __cplusplus", *lines, "#endif"]


def _include(header: str, included: str) -> str:
    if included.startswith("<"):
        return f"#include {included}"
    # ACL's headers go through the include path, so that the graph compiler's acl_mdl.h and acl_op.h can take the place
    # of our empty ones. The others are relative, since clients use any of three roots for them.
    if not included.startswith("acl/"):
        included = posixpath.relpath(included, posixpath.dirname(header) or ".")
    return f'#include "{included}"'


def _constant(constant: Constant) -> str:
    if constant.kind == "macro":
        literal = constant.value + _LITERAL_SUFFIXES[constant.type]
        return f"#define {constant.name} {f'({literal})' if literal.startswith('-') else literal}"
    if constant.kind == "const":
        return f"static {constant.type} {constant.name} = {constant.value};"
    return f"enum {{ {constant.name} = {constant.value} }};"


def _members(fields: list[Field], parent: str, indent: str) -> Iterator[str]:
    for field in fields:
        if field.parent != parent:
            continue
        if nested := list(_members(fields, field.path, indent + "  ")):
            yield from [f"{indent}{field.type} {{", *nested, f"{indent}}} {field.name}".rstrip() + ";"]
        else:
            extension = "__extension__ " if field.type.endswith("[0]") else ""
            width = f" : {field.bits.partition('+')[2]}" if field.bits else ""
            yield f"{indent}{extension}{declare(field.type, field.name)}{width};"


def _definition(table: Table, type_: Type) -> list[str]:
    if type_.kind == "alias":
        return [f"typedef {declare(type_.underlying, type_.name)};"]
    if type_.kind == "opaque":
        return [f"typedef struct {type_.name} {type_.name};"]
    if type_.kind == "enum":
        body = [f"  {each.name} = {each.value}," for each in table.constants if each.type == type_.name]
    else:
        body = list(_members([each for each in table.fields if each.owner == type_.name], "", "  "))
    if type_.name in _CONSTRUCTORS:
        body += _cxx_only("  " + _CONSTRUCTORS[type_.name])
    lines = [f"typedef {type_.kind} {type_.name} {{", *body, f"}} {type_.name};"]
    if type_.align == "1":
        lines = ["#pragma pack(push, 1)", *lines, "#pragma pack(pop)"]
    if type_.unless_defined:
        lines = [f"#ifndef {type_.unless_defined}", *lines, "#endif"]
    return ["", *lines]


def _prototype(function: Function) -> list[str]:
    def line(parameters: list[str]) -> str:
        listed = ", ".join(parameters + ["..."] * function.is_variadic) or "void"
        return f"{declare(function.result, function.name)}({listed});"

    plain = [declare(each.type, each.name) for each in function.parameters]
    with_defaults = [
        declare(each.type, each.name) + (each.default and f" = {each.default}") for each in function.parameters
    ]
    if plain == with_defaults:
        return [line(plain)]
    return _cxx_only(line(with_defaults), "#else", line(plain))


def render(table: Table, header: str) -> list[str]:
    constants = [
        _constant(each) for each in table.constants if each.header == header and (each.kind != "enum" or not each.type)
    ]
    types = [line for each in table.types if each.header == header for line in _definition(table, each)]
    functions = [line for each in table.functions if each.header == header for line in _prototype(each)]

    lines = ["#pragma once", ""]
    lines += [_include(header, each) for each in ["<stdbool.h>", "<stddef.h>", "<stdint.h>", *table.includes[header]]]
    if constants or types or functions:
        lines += ["", *_cxx_only('extern "C" {'), "#pragma GCC visibility push(default)"]
        lines += ["", *constants, *types, "", *functions, ""]
        lines += ["#pragma GCC visibility pop", *_cxx_only("}")]
    for macro in table.macros:
        if macro.header == header:
            definition = f"#define {macro.signature} {macro.definition}".rstrip()
            lines += ["", f"#ifndef {macro.signature.partition('(')[0]}", definition, "#endif"]
    return lines
