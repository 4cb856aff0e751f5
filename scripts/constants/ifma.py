"""Constants for the CPU tier that computes in 52-bit limbs."""

from .curves import Curve
from .field import Field, digits

LIMB_BITS = 52


def limb_modulus(field: Field) -> str:
    p = field.p
    limbs = -(-64 * field.words // LIMB_BITS)
    radix = 1 << (LIMB_BITS * limbs)
    top_limb = p >> (LIMB_BITS * (limbs - 1))

    def split(value: int) -> str:
        return digits(value, limbs, LIMB_BITS)

    return f"""static const zk_limb_modulus zk_{field.name}_limbs = {{
    .p = {split(p)},
    .negated_p = {split(radix - p)},
    .negated_inverse = {split(-pow(p, -1, radix) % radix)},
    .top_reciprocal = 0x{(1 << LIMB_BITS) // (top_limb + 1):x},
    .one = {split(radix % p)},
    .from_packed = {split(radix * radix * pow(field.radix, -1, p) % p)},
    .to_packed = {split(field.radix % p)},
    .to_integer = {split(radix // field.radix)},
    .from_integer = {split(radix * field.radix % p)},
    .from_high_integer = {split(radix * field.radix**2 % p)},
}};"""


def header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/ifma/<curve>_constants.h."""
    return [limb_modulus(curve.fq), limb_modulus(curve.fr)]
