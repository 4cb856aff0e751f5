"""The numbers that define each curve. All other constants follow from these."""

from dataclasses import dataclass

from .field import Field


@dataclass(frozen=True)
class Curve:
    """The pairing-friendly curve y^2 = x^3 + b over fq, with a subgroup of order fr.p."""

    name: str
    seed: int
    fq: Field
    fr: Field
    b: int
    cofactor: int


def bls12(name: str, seed: int, b: int, fq_non_square: int, fr_non_square: int) -> Curve:
    r = seed**4 - seed**2 + 1
    cofactor = (seed - 1) ** 2 // 3
    fq = Field(f"{name}_fq", cofactor * r + seed, fq_non_square)
    fr = Field(f"{name}_fr", r, fr_non_square)
    return Curve(name, seed, fq, fr, b, cofactor)


# 22 gives the roots of unity that snarkVM uses.
CURVES = [bls12("bls377", 0x8508C00000000001, b=1, fq_non_square=-5, fr_non_square=22)]
