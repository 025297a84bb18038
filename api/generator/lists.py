"""Writes the X-macro lists, from which C++ code derives whatever it needs once per row of the table."""

import re
from collections.abc import Iterable

from c_headers import declare
from table import Function, Parameter, Table

# What the standard typedefs are on 64-bit Linux.
_BUILT_IN_TYPES = {"int32_t": "int", "uint32_t": "unsigned int", "int64_t": "long", "uint64_t": "unsigned long"}
_BUILT_IN_TYPES["size_t"] = _BUILT_IN_TYPES["uint64_t"]


def _parameters_and_arguments(parameters: list[Parameter]) -> str:
    declarations = ", ".join(declare(each.type, each.name) for each in parameters)
    return f"({declarations}), ({', '.join(each.name for each in parameters)})"


def functions(rows: Iterable[Function]) -> list[str]:
    return [
        f"ASCEND_FAKE_{'VARIADIC' if each.is_variadic else 'FUNCTION'}"
        f"({each.result}, {each.name}, {_parameters_and_arguments(each.parameters)})"
        for each in rows
    ]


def symbols(table: Table) -> list[str]:
    """One macro per exported symbol, for code that defines a single function knowing only its name."""
    lines = ["#pragma once", ""]
    for function in table.functions:
        exports = {} if function.is_variadic else {function.name: function.parameters}
        if function.is_acl:
            rest = [Parameter("rest", "va_list", "")] if function.is_variadic else []
            exports[function.name + "Impl"] = function.parameters + rest
        for symbol, parameters in exports.items():
            lines.append(
                f"#define ASCEND_FAKE_SYMBOL_{symbol} {function.result}, {_parameters_and_arguments(parameters)}"
            )
    return lines


def error_codes(table: Table) -> list[str]:
    names: dict[str, str] = {}
    for constant in table.constants:
        if constant.name.startswith("ACL_ERROR_"):
            names.setdefault(constant.value, constant.name)
    return [f"ASCEND_FAKE_ERROR({name})" for name in names.values()]


def api_enum(table: Table) -> list[str]:
    ordered = sorted(table.functions, key=lambda each: each.is_acl)
    first_acl = next(each for each in ordered if each.is_acl)
    return [
        "#pragma once",
        "#include <cstdint>",
        "namespace ascend_fake {",
        "enum class Api : std::uint16_t {",
        *(f"  {each.name}," for each in ordered),
        "  kCount",
        "};",
        f"inline constexpr Api kFirstAclApi = Api::{first_acl.name};",
        "}  // namespace ascend_fake",
    ]


def c_headers(table: Table) -> list[str]:
    return ["#pragma once", "", *(f'#include "{header}"' for header in table.includes)]


def overloaded_signatures(table: Table, overloads_header: str) -> list[str]:
    """The distinct pointer types of the C functions whose names `overloads_header` defines again."""
    aliases = _BUILT_IN_TYPES | {each.name: each.underlying for each in table.types if each.kind == "alias"}

    def resolve(type_: str) -> str:
        resolved = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), type_)
        return type_.replace(" ", "") if resolved == type_ else resolve(resolved)

    overloaded = set(re.findall(r"^inline aclError (\w+)\(", overloads_header, re.MULTILINE))
    signatures: dict[str, str] = {}
    for function in table.functions:
        if function.name in overloaded:
            # A parameter's own `const` is no part of a function's type.
            types = [re.sub(r"^const (?=\w+$)|const$", "", each.type) for each in function.parameters]
            signature = f"{function.result} (*)({', '.join(types)})"
            signatures.setdefault(resolve(signature), signature)
    rows = [f"  X({signature})" for signature in signatures.values()]
    return ["#pragma once", "", " \\\n".join(["#define ASCEND_FAKE_OVERLOADED_SIGNATURES(X)", *rows])]


def layouts(table: Table) -> list[str]:
    """The numbers in the table that no header spells out, or that a wrong spelling would change, for the tests."""
    lines = [f"TYPE({each.name}, {each.size}, {each.align})" for each in table.types if each.kind != "opaque"]
    for field in table.fields:
        path = field.path.replace("<anonymous>.", "")
        if field.bits:
            first, width = map(int, field.bits.split("+"))
            lines.append(f"BITS({field.owner}, {path}, {int(field.offset) * 8 + first}, {width})")
        elif field.name:
            lines.append(f"FIELD({field.owner}, {path}, {field.offset}, {field.size})")
    for constant in table.constants:
        lines.append(f"CONSTANT({constant.name}, {constant.type or f'decltype({constant.name})'}, {constant.value})")
    return lines
