#!/usr/bin/env python3
"""Joins the kernel files into one text, and into a C++ array of it: embed-kernels.py ARRAY TEXT APART INPUT...

APART has a word for each part that a driver is to compile by itself: the names of its files, with commas between.
In the array, a kernel is there only if PART is the number of its part. The other files make part 0.
"""

import re
import sys
from pathlib import Path

KERNEL = re.compile(r"^kernel void (\w+).*?^}\n", re.MULTILINE | re.DOTALL)


def guarded(text: str, part: int) -> str:
    def guard(kernel: re.Match[str]) -> str:
        first, after = (text.count("\n", 0, place) + 1 for place in kernel.span())
        return f"#if PART == {part}\n#line {first}\n{kernel[0]}#endif\n#line {after}\n"

    return KERNEL.sub(guard, text)


def main() -> None:
    array, joined = map(Path, sys.argv[1:3])
    parts = {name: number for number, names in enumerate(sys.argv[3].split(), 1) for name in names.split(",")}
    texts = {path.name: path.read_text(encoding="utf-8") for path in map(Path, sys.argv[4:])}
    # The #line marks make a driver's build log name the right file.
    joined.write_text("".join(f'#line 1 "{name}"\n{text}' for name, text in texts.items()), encoding="utf-8")
    source = "".join(f'#line 1 "{name}"\n{guarded(text, parts.get(name, 0))}' for name, text in texts.items()).encode()
    rows = (", ".join(map(str, source[at : at + 32])) for at in range(0, len(source), 32))
    cases = "".join(
        f'  if (kernel == "{kernel}") return {{{{text, sizeof text}}, {parts[name]}}};\n'
        for name, text in texts.items()
        if name in parts
        for kernel in KERNEL.findall(text)
    )
    array.write_text(
        '#include "device/opencl/kernel_source.h"\n\n'
        f"correlate::KernelSource correlate::{array.stem}(std::string_view kernel) {{\n"
        "  static constexpr char text[] = {  // NOLINT\n" + ",\n".join(rows) + "};\n"
        f"{cases}  return {{{{text, sizeof text}}, 0}};\n}}\n"
    )


if __name__ == "__main__":
    main()
