"""Constants for the CPU tiers that compute in vectors of limbs."""

from .curves import Curve
from .field import Field, digits

RECIPROCAL_BITS = 52
LEAST_RADIX_OVER_P = 84
LEAST_NARROW_TOP_BITS = 16


def limb_modulus(field: Field, bits: int) -> str:
    p = field.p
    limbs = -(-64 * field.words // bits)
    radix = 1 << (bits * limbs)
    top_limb = p >> (bits * (limbs - 1))
    if radix < LEAST_RADIX_OVER_P * p:
        raise ValueError(f"limbs of {bits} bits leave {field.name} no room for lazy values")

    def split(value: int) -> str:
        return digits(value, limbs, bits)

    return f"""static const zk_limb_modulus zk_{field.name}_limbs = {{
    .p = {split(p)},
    .negated_p = {split(radix - p)},
    .negated_inverse = {split(-pow(p, -1, radix) % radix)},
    .top_reciprocal = 0x{(1 << RECIPROCAL_BITS) // (top_limb + 1):x},
    .one = {split(radix % p)},
    .from_packed = {split(radix * radix * pow(field.radix, -1, p) % p)},
    .to_packed = {split(field.radix % p)},
    .to_integer = {split(radix // field.radix)},
    .from_integer = {split(radix * field.radix % p)},
    .from_high_integer = {split(radix * field.radix**2 % p)},
}};"""


def narrow_bits(field: Field) -> int:
    """As zk_limb_bits of cpu_fallback/avx2/limbs.h, once it is sure that the field fits those limbs."""
    bits = 29 if field.words == 4 else 30
    limbs = -(-64 * field.words // bits)
    # Top limbs are small. In four words, a column may hold four products' worth of each pair of limbs.
    products = limbs * 4 if field.words == 4 else limbs - 1
    reduction = sum(field.p >> (bits * i) & ((1 << bits) - 1) for i in range(limbs)) << bits
    if ((products + 1) << 2 * bits) + reduction >= 1 << 64:
        raise ValueError(f"a column of {field.name} would overflow in limbs of {bits} bits")
    if field.p >> (bits * (limbs - 1)) < 1 << LEAST_NARROW_TOP_BITS:
        raise ValueError(f"the reciprocal of {field.name}'s top limb would not fit AVX2's multiplier")
    return bits


def ifma_header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/ifma/<curve>_constants.h."""
    return [limb_modulus(field, 52) for field in (curve.fq, curve.fr)]


def avx2_header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/avx2/<curve>_constants.h."""
    return [limb_modulus(field, narrow_bits(field)) for field in (curve.fq, curve.fr)]
