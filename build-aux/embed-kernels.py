#!/usr/bin/env python3
"""Joins the kernel files into one text, and into a C++ array of it: embed-kernels.py ARRAY TEXT INPUT..."""

import sys
from pathlib import Path


def main() -> None:
    array, text, *inputs = map(Path, sys.argv[1:])
    # The #line marks make a driver's build log name the right file.
    source = b"".join(f'#line 1 "{path.name}"\n'.encode() + path.read_bytes() for path in inputs)
    rows = (", ".join(map(str, source[at : at + 32])) for at in range(0, len(source), 32))
    text.write_bytes(source)
    array.write_text(
        '#include "device/opencl/kernel_source.h"\n\n'
        f"std::string_view correlate::{array.stem}() {{\n"
        "  static constexpr char text[] = {  // NOLINT\n" + ",\n".join(rows) + "};\n"
        "  return {text, sizeof text};\n}\n"
    )


if __name__ == "__main__":
    main()
