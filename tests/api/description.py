"""Reads docs/openapi.yaml, by its indentation."""

import re
from dataclasses import dataclass

from harness import ROOT

TEXT = (ROOT / "docs/openapi.yaml").read_text()


def blocks(text: str, depth: int) -> dict[str, str]:
    indent = " " * depth
    return dict(re.findall(rf"^{indent}([^\s:]+):(.*\n(?:(?:{indent} .*)?\n)*)", text, re.MULTILINE))


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    roles: frozenset[str]  # the security schemes; none for anyone
    query: frozenset[str]


def operation(method: str, path: str, text: str) -> Operation:
    query = re.findall(r"name: (\w+), in: query", text) + re.findall(r'parameters/(\w+)"', text)
    roles = re.findall(r"\{(\w+): \[\]\}", re.findall(r"security: .*", text)[0])
    return Operation(method.upper(), path, frozenset(roles), frozenset(query))


OPERATIONS = {
    operation(method, path, text)
    for path, methods in blocks(blocks(TEXT, 0)["paths"], 2).items()
    for method, text in blocks(methods, 4).items()
    if method != "parameters"
}


def members(schema: str) -> set[str]:
    return set(blocks(blocks(blocks(TEXT, 2)["schemas"], 4)[schema], 8))
