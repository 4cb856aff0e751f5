"""Writes the headers, or with --check compares them."""

import argparse
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from . import cuda, g1, limbs, poseidon2, tower
from .curves import CURVES

ROOT = Path(__file__).resolve().parents[2]
HEADERS = {
    "core/algebra/{}_constants.h": g1.header,
    "core/algebra/{}_tower_constants.h": tower.header,
    "cpu_fallback/avx2/{}_constants.h": limbs.avx2_header,
    "cpu_fallback/ifma/{}_constants.h": limbs.ifma_header,
    "cuda/kernels/{}_constants.cuh": cuda.header,
}
PREAMBLE = "/* Written by scripts/gen-constants: do not edit. */\n/* clang-format off */\n#pragma once"


def wrap(line: str) -> str:
    joint = " \\\n" if line.startswith("#define") else "\n"
    return joint.join(textwrap.wrap(line, 108, subsequent_indent=" " * 8))


def render(definitions: list[str]) -> str:
    text = "\n\n".join([PREAMBLE, *definitions])
    return "".join(wrap(line) + "\n" for line in text.splitlines())


def headers() -> Iterator[tuple[str, list[str]]]:
    for curve in CURVES:
        for pattern, define in HEADERS.items():
            yield pattern.format(curve.name), define(curve)
    yield "core/hash/poseidon2_constants.h", poseidon2.header()


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/gen-constants", description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a header is out of date")
    check = parser.parse_args().check
    status = 0
    for name, definitions in headers():
        path, text = ROOT / name, render(definitions)
        if not check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            print(f"{name} is out of date: run scripts/gen-constants", file=sys.stderr)
            status = 1
    return status


sys.exit(main())
