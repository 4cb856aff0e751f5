"""A curve's first group: its generator and its endomorphism."""

from math import isqrt
from typing import Literal

from .curves import Curve
from .field import digits

Point = tuple[int, int] | None


def add(a: Point, b: Point, p: int) -> Point:
    if a is None or b is None:
        return a or b
    if a[0] == b[0] and (a[1] + b[1]) % p == 0:
        return None
    rise, run = (3 * a[0] ** 2, 2 * a[1]) if a == b else (b[1] - a[1], b[0] - a[0])
    slope = rise * pow(run, -1, p)
    x = (slope * slope - a[0] - b[0]) % p
    return x, (slope * (a[0] - x) - a[1]) % p


def multiply(point: Point, factor: int, p: int) -> Point:
    total: Point = None
    for bit in f"{factor:b}":
        total = add(add(total, total, p), point if bit == "1" else None, p)
    return total


def generator(curve: Curve) -> tuple[int, int]:
    """The cofactor times the point of least positive x for which that is finite."""
    x = 0
    while True:
        x += 1
        y = curve.fq.sqrt(x**3 + curve.b)
        if y is not None and (point := multiply((x, y), curve.cofactor, curve.fq.p)):
            return point


def short_basis(r: int, eigenvalue: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """Two short vectors (a, b) with a + b * eigenvalue = 0 mod r and determinant r, by Euclid."""
    rows = [(r, 0), (eigenvalue, -1)]
    while rows[-2][0] > isqrt(r):
        (a0, b0), (a1, b1) = rows[-2:]
        rows.append((a0 % a1, b0 - a0 // a1 * b1))
    first = rows[-2]
    second = min(rows[-3], rows[-1], key=lambda row: row[0] ** 2 + row[1] ** 2)
    return (first, second) if first[0] * second[1] - first[1] * second[0] == r else (second, first)


def endomorphism(curve: Curve, group: Literal["g1", "g2"]) -> str:
    """Both groups split scalars alike. On the twist that holds G2, lambda goes with the other cube root."""
    fq, fr = curve.fq, curve.fr
    eigenvalue = fr.cube_roots_of_unity()[0]
    x, y = generator(curve)
    image = multiply((x, y), eigenvalue, fq.p)
    beta = next(root for root in fq.cube_roots_of_unity() if (root * x % fq.p, y) == image)

    # (k, 0) = k * b2 / r * (a1, b1) - k * b1 / r * (a2, b2). Each coefficient is cut toward zero by less
    # than 1 + r / 2^256, which bounds what is left over.
    (a1, b1), (a2, b2) = short_basis(fr.p, eigenvalue)
    terms = [(b2, b1), (-b1, b2)]
    rounders = ", ".join("{" + digits((abs(c) << 256) // fr.p, 4) + "}" for c, _ in terms)
    weights = ", ".join(fr.element(-b if c > 0 else b) for c, b in terms)
    span = max(abs(a1) + abs(a2), abs(b1) + abs(b2))
    return f"""static const zk_endomorphism zk_{curve.name}_{group}_endomorphism = {{
    .lambda = {fr.element(eigenvalue)},
    .weight = {{{weights}}},
    .rounder = {{{rounders}}},
    .half_bits = {(span + (span * fr.p >> 256) + 1).bit_length()},
    .beta = {fq.montgomery(beta if group == "g1" else beta * beta)},
}};"""


def header(curve: Curve) -> list[str]:
    """The definitions of core/algebra/<curve>_constants.h."""
    fq = curve.fq
    x, y = generator(curve)
    return [
        fq.modulus(),
        curve.fr.modulus(),
        f"static const zk_{fq.name} zk_{curve.name}_g1_b = {fq.element(curve.b)};",
        f"#define ZK_{curve.name.upper()}_G1_GENERATOR {{{fq.element(x)}, {fq.element(y)}}}",
        endomorphism(curve, "g1"),
    ]
