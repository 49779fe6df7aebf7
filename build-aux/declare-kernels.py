#!/usr/bin/env python3
"""Declares the kernels of a joined program to C++: declare-kernels.py HEADER TABLE PROGRAM

HEADER gets a device::Signature for each kernel. TABLE gets LISTED(name) for each, under the program's own
conditions, so that the built-in device lists just those that it has compiled.
"""

import re
import sys
from pathlib import Path

MEMORY = {"global": "device::Buffer", "local": "device::LocalMemory", "SCRATCH": "device::Scratch"}
SCALARS = {"int": "int", "uint": "unsigned", "float": "float"}
KERNEL_OR_CONDITION = re.compile(r"^(?:__)?kernel\s+void\s+([^{]+)\{|^#\s*(?:if|elif|else|endif).*", re.MULTILINE)


def expanded(text: str, macros: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: expanded(macros[word[0]], macros) if word[0] in macros else word[0], text)


def host_parameter(declaration: str) -> str:
    *kind, name = re.findall(r"\w+", declaration)
    if kind[0] in MEMORY:
        return f"{MEMORY[kind[0]]} /* {name} */"
    if kind[0] == "struct" and len(kind) == 2:
        return f"records::{kind[1]} /* {name} */"
    if kind[0] in SCALARS and len(kind) == 1:
        return f"{SCALARS[kind[0]]} /* {name} */"
    sys.exit(f'a kernel cannot take "{declaration}": only pointers, records, and {", ".join(SCALARS)}')


def main() -> None:
    header, table, program = map(Path, sys.argv[1:])
    source = re.sub(r"//.*", "", program.read_text(encoding="utf-8").replace("\\\n", " "))
    # Lists of parameters are shared through macros.
    macros = dict(re.findall(r"^#define ([A-Z_]+) +(.*,.*)", source, re.MULTILINE))
    del macros["UNITS"]
    signatures: dict[str, str] = {}
    listed = []
    for match in KERNEL_OR_CONDITION.finditer(source):
        if match[1] is None:
            listed.append(match[0])
            continue
        name, first, *others = re.split(r"\s*[(,]\s*", expanded(match[1], macros).strip().removesuffix(")"))
        if first != "UNITS":
            sys.exit(f"the parameters of the kernel {name} must begin with UNITS")
        signature = ",\n    ".join(map(host_parameter, others))
        if signatures.setdefault(name, signature) != signature:
            sys.exit(f"the shapes of the kernel {name} differ in their parameters")
        listed.append(f"LISTED({name}),")

    table.write_text("\n".join(listed) + "\n")
    records = "".join(f'#include "{name}"\n' for name in re.findall(r'^#line 1 "(.*\.h)"', source, re.MULTILINE))
    declarations = "".join(
        f'inline constexpr device::Signature<\n    {signature}>\n    {name}{{"{name}"}};\n\n'
        for name, signature in signatures.items()
    )
    header.write_text(
        f'// Made by declare-kernels.py.\n#pragma once\n\n#include "device/signature.h"\n{records}\n'
        f"namespace correlate::kernels {{\n\n{declarations}}}  // namespace correlate::kernels\n"
    )


if __name__ == "__main__":
    main()
