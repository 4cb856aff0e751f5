"""The extensions of a curve's base field, its twist, and the digits that its pairing walks.

Fq2 = Fq[u] / (u^2 - non_square), Fq6 = Fq2[v] / (v^3 - xi) and Fq12 = Fq6[w] / (w^2 - v).
"""

from dataclasses import dataclass
from itertools import count
from math import gcd, isqrt

from .curves import Curve
from .field import Field
from .g1 import endomorphism


@dataclass(frozen=True)
class Fq2:
    """c0 + c1 * u."""

    field: Field
    c0: int
    c1: int = 0

    def __mul__(self, other: "Fq2") -> "Fq2":
        c0 = self.c0 * other.c0 + self.field.non_square * self.c1 * other.c1
        c1 = self.c0 * other.c1 + self.c1 * other.c0
        return Fq2(self.field, c0 % self.field.p, c1 % self.field.p)

    def __pow__(self, exponent: int) -> "Fq2":
        result = Fq2(self.field, 1)
        for bit in f"{exponent % (self.field.p**2 - 1):b}":
            result = result * result * self if bit == "1" else result * result
        return result

    def element(self) -> str:
        return f"{{{self.field.element(self.c0)}, {self.field.element(self.c1)}}}"


def sextic_non_residue(fq: Field) -> Fq2:
    """xi: the first of u, 1 + u, 2 + u... that is neither a square nor a cube."""
    order, one = fq.p**2 - 1, Fq2(fq, 1)
    candidates = (Fq2(fq, k, 1) for k in count())
    return next(xi for xi in candidates if one not in (xi ** (order // 2), xi ** (order // 3)))


def twist_cofactor(curve: Curve) -> int:
    """The order over Fq2 of the sextic twist that holds G2, divided by r."""
    p, r = curve.fq.p, curve.fr.p
    trace = p + 1 - curve.cofactor * r
    conductor = isqrt((4 * p - trace**2) // 3)
    orders = (p**2 + 1 - (trace**2 - 2 * p + sign * 3 * trace * conductor) // 2 for sign in (1, -1))
    return next(order // r for order in orders if order % r == 0)


def loop_count(curve: Curve) -> int:
    """The length of the optimal ate pairing's loop, once the curve is seen to suit its family's code."""
    if curve.seed < 0:
        raise ValueError(f"{curve.name} needs a positive seed")
    if curve.family == "bn":
        return 6 * curve.seed + 2
    if curve.fr.cube_roots_of_unity()[0] != curve.seed**2 - 1:
        raise ValueError(f"{curve.name} needs seed^2 - 1 as its endomorphism's eigenvalue")
    if gcd(curve.cofactor, twist_cofactor(curve)) != 1:
        raise ValueError(f"{curve.name} needs coprime cofactors for the subgroup test of G2")
    return curve.seed


def signed_digits(value: int) -> list[int]:
    """The non-adjacent form, highest digit first."""
    digits: list[int] = []
    while value:
        digits.insert(0, 2 - value % 4 if value % 2 else 0)
        value = (value - digits[0]) // 2
    return digits


def digit_array(name: str, value: int) -> str:
    return f"static const int8_t {name}[] = {{{', '.join(map(str, signed_digits(value)))}}};"


def second_group(curve: Curve) -> list[str]:
    """What the backends need to compute in G2."""
    if curve.g2_generator is None:
        return []
    x, y = Fq2(curve.fq, *curve.g2_generator[:2]), Fq2(curve.fq, *curve.g2_generator[2:])
    generator = f"#define ZK_{curve.name.upper()}_G2_GENERATOR {{{x.element()}, {y.element()}}}"
    return [generator, endomorphism(curve, "g2")]


def header(curve: Curve) -> list[str]:
    """The definitions of core/algebra/<curve>_tower_constants.h."""
    fq, prefix = curve.fq, f"zk_{curve.name}"
    if fq.non_square >= 0 or (2 - fq.non_square) * fq.p >= fq.radix:
        raise ValueError(f"{fq.name} needs a negative non-square that fits its spare bits")
    xi, loop = sextic_non_residue(fq), loop_count(curve)
    frobenius = ", ".join((xi ** (i * (fq.p - 1) // 6)).element() for i in range(6))
    chords = sum(digit != 0 for digit in signed_digits(loop)[1:])
    tangents = len(signed_digits(loop)) - 1
    return [
        f"enum {{ {prefix}_minus_u_squared = {-fq.non_square}, {prefix}_xi_minus_u = {xi.c0} }};",
        f"/* w^(i * (q - 1)) */\nstatic const {prefix}_fq2 {prefix}_frobenius[6] = {{{frobenius}}};",
        f"static const {prefix}_fq2 {prefix}_g2_b = {(Fq2(fq, curve.b) * xi**-1).element()};",
        f"static const uint64_t {prefix}_seed = 0x{curve.seed:016x};",
        "/* Signed binary digits, highest first. */\n" + digit_array(f"{prefix}_seed_digits", curve.seed),
        digit_array(f"{prefix}_loop_digits", loop),
        f"enum {{ {prefix}_loop_lines = {tangents + chords} }};",
        *second_group(curve),
    ]
