"""The numbers that define each curve. All other constants follow from these."""

from dataclasses import dataclass
from typing import Literal

from .field import Field

G2Point = tuple[int, int, int, int]


@dataclass(frozen=True)
class Curve:
    """The pairing-friendly curve y^2 = x^3 + b over fq, with a subgroup of order fr.p."""

    name: str
    family: Literal["bls12", "bn"]
    seed: int
    fq: Field
    fr: Field
    b: int
    cofactor: int
    g2_generator: G2Point | None = None
    """x.c0, x.c1, y.c0 and y.c1, for a curve whose G2 the backends compute in."""


def bls12(
    name: str, seed: int, b: int, fq_non_square: int, fr_non_square: int, g2_generator: G2Point | None = None
) -> Curve:
    r = seed**4 - seed**2 + 1
    cofactor = (seed - 1) ** 2 // 3
    fq = Field(f"{name}_fq", cofactor * r + seed, fq_non_square)
    fr = Field(f"{name}_fr", r, fr_non_square)
    return Curve(name, "bls12", seed, fq, fr, b, cofactor, g2_generator)


def bn(name: str, seed: int, b: int, fr_non_square: int, g2_generator: G2Point) -> Curve:
    r = 36 * seed**4 + 36 * seed**3 + 18 * seed**2 + 6 * seed + 1
    fq = Field(f"{name}_fq", r + 6 * seed**2, -1)
    fr = Field(f"{name}_fr", r, fr_non_square)
    return Curve(name, "bn", seed, fq, fr, b, 1, g2_generator)


# The generator that EIP-197 fixes.
BN254_G2_GENERATOR = (
    10857046999023057135944570762232829481370756359578518086990519993285655852781,
    11559732032986387107991004021392285783925812861821192530917403151452391805634,
    8495653923123431417604973247489272438418190587263600148770280649306958101930,
    4082367875863433681332203403145435568316851327593401208105741076214120093531,
)

# Zcash's generator, which every library uses.
BLS381_G2_GENERATOR = (
    0x024AA2B2F08F0A91260805272DC51051C6E47AD4FA403B02B4510B647AE3D1770BAC0326A805BBEFD48056C8C121BDB8,
    0x13E02B6052719F607DACD3A088274F65596BD0D09920B61AB5DA61BBDC7F5049334CF11213945D57E5AC7D055D042B7E,
    0x0CE5D527727D6E118CC9CDC6DA2E351AADFD9BAA8CBDD3A76D429A695160D12C923AC9CC3BACA289E193548608B82801,
    0x0606C4A02EA734CC32ACD2B02BC28B99CB3E287E85A763AF267492AB572E99AB3F370D275CEC1DA1AAA9075FF05F79BE,
)

# A scalar field's non-square fixes its roots of unity. 22 gives snarkVM's, 5 those of snarkjs on BN254, and 7
# those of gnark, arkworks and blst.
CURVES = [
    bls12("bls377", 0x8508C00000000001, b=1, fq_non_square=-5, fr_non_square=22),
    bn("bn254", 4965661367192848881, b=3, fr_non_square=5, g2_generator=BN254_G2_GENERATOR),
    bls12("bls381", -0xD201000000010000, 4, -1, fr_non_square=7, g2_generator=BLS381_G2_GENERATOR),
]
