"""Constants for the CPU tiers that compute in vectors of limbs."""

from .curves import Curve
from .field import Field, digits

RECIPROCAL_BITS = 52
LEAST_SCALAR_HEADROOM, LEAST_COORDINATE_HEADROOM = 32, 80  # as cpu_fallback/lanes/field.h states
LEAST_NARROW_TOP_BITS = 16
COLUMN_PRODUCTS = 15  # of 30-bit limbs, with room left for carries
MOST_FACTORS = 4, 20  # times p


def limb_count(field: Field, bits: int) -> int:
    return -(-64 * field.words // bits)


def limb_modulus(field: Field, bits: int, extra: str = "") -> str:
    p = field.p
    limbs = limb_count(field, bits)
    radix = 1 << (bits * limbs)
    top_limb = p >> (bits * (limbs - 1))
    if radix // p < (LEAST_SCALAR_HEADROOM if field.name.endswith("_fr") else LEAST_COORDINATE_HEADROOM):
        raise ValueError(f"limbs of {bits} bits leave {field.name} no room for lazy values")

    def split(value: int) -> str:
        return digits(value, limbs, bits)

    return f"""static const zk_limb_modulus zk_{field.name}_limbs = {{
    .headroom = {radix // p},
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
{extra}}};"""


def inverse_base(field: Field, bits: int) -> int:
    return pow(2, -bits, field.p)


def overflowing_columns(field: Field, bits: int, products: int, relieved: int, square: bool = False) -> int:
    """A mask of the columns that could pass 2^64 in a product of cpu_fallback/avx2/products.h.

    Each time that a column could have taken COLUMN_PRODUCTS more, the limbs in `relieved` are carried.
    """
    limbs, limb = limb_count(field, bits), (1 << bits) - 1
    a, b = ([limb] * (limbs - 1) + [most * field.p >> bits * (limbs - 1)] for most in MOST_FACTORS)
    column, overflowing = [0] * 2 * limbs, 0
    folds = 0 if field.p & limb == 1 else limbs - 2
    for i in range(limbs):
        reducer = inverse_base(field, bits) << bits if i < folds else field.p
        column[i + limbs] += limb * (reducer >> bits * limbs)
        for j in range(limbs):
            terms = a[i] * a[j] * ((j >= i) + (j > i)) if square else products * a[j] * b[i]
            column[i + j] += terms + limb * (reducer >> bits * j & limb)
        column[i + 1] += column[i] >> bits
        overflowing |= sum(1 << k for k, total in enumerate(column) if total + (1 << 64 - bits) >> 64)
        for j in reversed(range(limbs - 1)):
            if (i + 1) % (COLUMN_PRODUCTS // (products + 1)) == 0 and relieved >> j & 1:
                column[i + j + 2] += column[i + j + 1] >> bits
                column[i + j + 1] = limb
    return overflowing


def narrow_modulus(field: Field) -> str:
    """With the limbs of cpu_fallback/avx2/limbs.h, once it is sure that the field fits them."""
    bits = 29 if field.words == 4 else 30
    limbs = limb_count(field, bits)
    if field.p >> (bits * (limbs - 1)) < 1 << LEAST_NARROW_TOP_BITS:
        raise ValueError(f"the reciprocal of {field.name}'s top limb would not fit AVX2's multiplier")
    one = overflowing_columns(field, bits, 1, 0) >> COLUMN_PRODUCTS // 2
    two = (1 << limbs - 1) - 1 if overflowing_columns(field, bits, 2, 0) else 0
    # In four words either factor may be an uncarried sum of two values, so a product can count four times.
    cases = [(1, one, False), (1, one, True), (2, two, False), *[(4, 0, False)] * (field.words == 4)]
    if any(overflowing_columns(field, bits, *case) for case in cases):
        raise ValueError(f"a column of {field.name} would overflow in limbs of {bits} bits")
    extra = f"""    .inverse_base = {digits(inverse_base(field, bits), limbs, bits)},
    .crowded = {{{one:#x}, {two:#x}}},
"""
    return limb_modulus(field, bits, extra)


def ifma_header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/ifma/<curve>_constants.h."""
    return [limb_modulus(field, 52) for field in (curve.fq, curve.fr)]


def avx2_header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/avx2/<curve>_constants.h."""
    return [narrow_modulus(field) for field in (curve.fq, curve.fr)]
