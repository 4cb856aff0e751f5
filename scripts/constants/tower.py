"""The extensions of a curve's base field, its twist, and the digits that its pairing walks.

Fq2 = Fq[u] / (u^2 - non_square), Fq6 = Fq2[v] / (v^3 - xi) and Fq12 = Fq6[w] / (w^2 - v).
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from math import gcd, isqrt

from .curves import Curve
from .field import Field
from .field import digits as words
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


def twist_power(curve: Curve, xi: Fq2) -> int:
    """G2 lies on y^2 = x^3 + b * xi^e. Gives e: -1 for a twist of type D, and 1 for type M.

    The curve y^2 = x^3 + c over Fq2 has a trace that is congruent modulo q to the coefficient of x^(q^2 - 1)
    in (x^3 + c)^((q^2 - 1) / 2). So twisting by xi^e multiplies the trace by xi^(e (q^2 - 1) / 6).
    """
    p, r = curve.fq.p, curve.fr.p
    trace = p + 1 - curve.cofactor * r
    twisted = Fq2(curve.fq, (1 - twist_cofactor(curve) * r) % p)
    return next(e for e in (-1, 1) if Fq2(curve.fq, trace**2) * xi ** (e * (p**2 - 1) // 6) == twisted)


def signed_digits(value: int, width: int = 2) -> list[int]:
    """The non-adjacent form with windows of this width, highest digit first."""
    digits: list[int] = []
    half = 1 << (width - 1)
    while value:
        digits.insert(0, (value + half) % (2 * half) - half if value % 2 else 0)
        value = (value - digits[0]) // 2
    return digits


def seed_digits(curve: Curve) -> list[int]:
    """The form that takes the fewest multiplies, counting those for its table of odd powers."""
    forms = (signed_digits(abs(curve.seed), width) for width in (2, 3, 4, 5))
    return min(forms, key=lambda digits: len(digits) - digits.count(0) + max(map(abs, digits)) // 2)


def miller_loop(curve: Curve) -> tuple[list[int], int]:
    """The steps of the optimal ate pairing's loop, and where they end, as pairing_impl.tmpl.h reads them."""
    if curve.family == "bn" and curve.seed < 0:
        raise ValueError(f"{curve.name} needs a positive seed")
    if curve.family == "bls12" and curve.fr.cube_roots_of_unity()[0] != curve.seed**2 - 1:
        raise ValueError(f"{curve.name} needs seed^2 - 1 as its endomorphism's eigenvalue")
    # Modulo r, BN has 6 x + 2 + q - q^2 = -q^3, and BLS12 has x = q.
    if curve.family == "bn":
        length, closing, end = 6 * curve.seed + 2, [2, -3], -4
    else:
        length, closing, end = abs(curve.seed), [], 2 if curve.seed > 0 else -2
    digits = signed_digits(length)
    if digits[:3] == [1, 0, -1]:
        digits[:3] = [1, 1]
    steps = [step for digit in digits[1:] for step in ([0, digit] if digit else [0])] + closing
    check_subgroup_test(curve, [*steps, -end])
    return steps, end


def check_subgroup_test(curve: Curve, steps: list[int]) -> None:
    """Proves that of the twist's points over Fq2, these steps lead those of G2 to infinity and no others.

    As psi^2 = trace * psi - p, the steps apply some a + b * psi. A point that this kills is also killed by
    its degree, so it has order r if the degree is coprime to the twist's cofactor.
    """
    p, r = curve.fq.p, curve.fr.p
    trace = p + 1 - curve.cofactor * r
    powers = [(1, 0), (0, 1), (-p, trace), (-p * trace, trace**2 - p)]
    a, b = 1, 0
    for step in steps:
        c, d = powers[abs(step) - 1] if step else (a, b)
        a, b = (a - c, b - d) if step < 0 else (a + c, b + d)
    if (a + b * p) % r != 0 or gcd(a * a + a * b * trace + b * b * p, twist_cofactor(curve)) != 1:
        raise ValueError(f"the Miller loop of {curve.name} is no test of membership in G2")


def digit_array(name: str, digits: list[int]) -> str:
    return f"static const int8_t {name}[] = {{{', '.join(map(str, digits))}}};"


def determinant(rows: list[list[int]]) -> int:
    return sum(row[0] * cofactor(rows, i) for i, row in enumerate(rows)) if rows else 1


def cofactor(rows: list[list[int]], index: int) -> int:
    """Of the first entry of one row."""
    minor = determinant([row[1:] for i, row in enumerate(rows) if i != index])
    return -minor if index % 2 else minor


def frobenius_lattice(curve: Curve) -> list[list[int]]:
    """Short vectors of digits in base q that are worth 0 mod r (Galbraith and Scott, 2008)."""
    x = curve.seed
    if curve.family == "bls12":
        return [[x, -1, 0, 0], [0, x, -1, 0], [0, 0, x, -1], [1, 0, -1, x]]
    return [
        [x + 1, x, x, -2 * x],
        [2 * x + 1, -x, -x - 1, -x],
        [2 * x, 2 * x + 1, 2 * x + 1, 2 * x + 1],
        [x - 1, 4 * x + 2, 1 - 2 * x, x - 1],
    ]


def frobenius_split(curve: Curve) -> str:
    """A scalar as four digits in base q."""
    basis, fr = frobenius_lattice(curve), curve.fr
    if any(sum(entry * curve.fq.p**j for j, entry in enumerate(row)) % fr.p for row in basis):
        raise ValueError(f"{curve.name} needs a lattice of its own to split the scalars of G2")
    # (k, 0, 0, 0) is the sum of k * shares[i] * basis[i].
    shares = [Fraction(cofactor(basis, i), determinant(basis)) for i in range(4)]
    rounders = ", ".join("{" + words(int(abs(share) * 2**256), 4) + "}" for share in shares)
    weights = ", ".join(
        fr.element(-basis[i][j] if shares[i] > 0 else basis[i][j]) for j in (1, 2, 3) for i in range(4)
    )
    return f"""static const struct {{
    zk_scalar lambda, weight[12], rounder[4];
}} zk_{curve.name}_g2_frobenius_split = {{
    .lambda = {fr.element(curve.fq.p)},
    .weight = {{{weights}}},
    .rounder = {{{rounders}}},
}};"""


def second_group(curve: Curve) -> list[str]:
    """What the backends need to compute in G2."""
    if curve.g2_generator is None:
        return []
    x, y = Fq2(curve.fq, *curve.g2_generator[:2]), Fq2(curve.fq, *curve.g2_generator[2:])
    generator = f"#define ZK_{curve.name.upper()}_G2_GENERATOR {{{x.element()}, {y.element()}}}"
    return [generator, endomorphism(curve, "g2"), frobenius_split(curve)]


def header(curve: Curve) -> list[str]:
    """The definitions of core/algebra/<curve>_tower_constants.h."""
    fq, prefix = curve.fq, f"zk_{curve.name}"
    if fq.non_square >= 0 or (3 - 2 * fq.non_square) * fq.p >= fq.radix:
        raise ValueError(f"{fq.name} needs a negative non-square that fits its spare bits")
    xi, seed = sextic_non_residue(fq), seed_digits(curve)
    steps, end = miller_loop(curve)
    twist = twist_power(curve, xi)
    psi = ", ".join((xi ** (-twist * i * (fq.p - 1) // 6)).element() for i in (2, 3))
    frobenius = ", ".join((xi ** (i * (fq.p - 1) // 6)).element() for i in range(6))
    return [
        f"enum {{ {prefix}_minus_u_squared = {-fq.non_square}, {prefix}_xi_minus_u = {xi.c0} }};",
        f"/* w^(i * (q - 1)) */\nstatic const {prefix}_fq2 {prefix}_frobenius[6] = {{{frobenius}}};",
        f"static const {prefix}_fq2 {prefix}_g2_b = {(Fq2(fq, curve.b) * xi**twist).element()};",
        f"enum {{ {prefix}_twist_is_m_type = {int(twist == 1)} }};",
        f"/* The factors of x and y in psi. */\nstatic const {prefix}_fq2 {prefix}_psi[2] = {{{psi}}};",
        f"static const uint64_t {prefix}_seed_magnitude = 0x{abs(curve.seed):016x};",
        f"enum {{ {prefix}_seed_is_negative = {int(curve.seed < 0)} }};",
        "/* The magnitude in base 2, highest digit first: zero or odd. */\n"
        + digit_array(f"{prefix}_seed_digits", seed),
        f"enum {{ {prefix}_largest_seed_digit = {max(map(abs, seed))} }};",
        digit_array(f"{prefix}_loop_steps", steps),
        f"enum {{ {prefix}_loop_end = {end} }};",
        *second_group(curve),
    ]
