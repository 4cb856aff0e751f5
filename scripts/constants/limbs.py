"""Constants for the CPU tiers that compute in vectors of limbs."""

from .curves import Curve
from .field import Field, digits

RECIPROCAL_BITS = 52
LEAST_SCALAR_HEADROOM, LEAST_COORDINATE_HEADROOM = 32, 80  # as cpu_fallback/lanes/field.h states
LEAST_NARROW_TOP_BITS = 16
MOST_FACTOR = 41  # times p
LOOSENESS = {29: 7, 30: 1}  # by a limb's bits: how many times a product of carried limbs a term may be
CARRY_BITS = 40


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
    .negated_inverse = 0x{pow(-p, -1, 1 << bits):x},
    .top_reciprocal = 0x{(1 << RECIPROCAL_BITS) // (top_limb + 1):x},
    .one = {split(radix % p)},
    .from_packed = {split(radix * radix * pow(field.radix, -1, p) % p)},
    .to_packed = {split(field.radix % p)},
    .to_integer = {split(radix // field.radix)},
    .from_integer = {split(radix * field.radix % p)},
    .from_high_integer = {split(radix * field.radix**2 % p)},
{extra}}};"""


def carried_columns(field: Field, bits: int, folds: list[int], low: int) -> int:
    """How many columns a product of cpu_fallback/avx2/products.h carries, for none to pass 2^64.

    The `low` lowest limbs of one factor take the other already divided, and so need no folds.
    """
    limbs, limb = limb_count(field, bits), (1 << bits) - 1
    factor = [limb] * (limbs - 1) + [MOST_FACTOR * field.p >> bits * (limbs - 1)]
    product, reduction, folds = [0] * 2 * limbs, [0] * 2 * limbs, folds[low:]
    for j in range(limbs):
        for i in range(limbs):
            product[j + (i if i < low else i - low)] += LOOSENESS[bits] * factor[i] * factor[j]
        reduction[len(folds) + j] += limb * sum(fold >> bits * j & limb for fold in folds)
        for dropped in range(len(folds), len(folds) + 2):
            reduction[dropped + j] += limb * (field.p >> bits * j & limb)
    room = (1 << 64) - (1 << CARRY_BITS)
    if max(product + reduction) >= room:
        raise ValueError(f"a column of {field.name} would overflow in limbs of {bits} bits")
    return max([len(folds)] + [k + 1 for k in range(2 * limbs) if product[k] + reduction[k] >= room])


def narrow_modulus(field: Field) -> str:
    """With the limbs of cpu_fallback/avx2/limbs.h, once it is sure that the field fits them."""
    bits = 29 if field.words == 4 else 30
    limbs = limb_count(field, bits)
    if field.p >> (bits * (limbs - 1)) < 1 << LEAST_NARROW_TOP_BITS:
        raise ValueError(f"the reciprocal of {field.name}'s top limb would not fit AVX2's multiplier")
    folds = [pow(2, bits * (i + 2 - limbs), field.p) for i in range(limbs - 2)]
    rows = ", ".join(digits(fold, limbs, bits) for fold in folds)
    extra = f"""    .folds = {{{rows}}},
    .carried_columns = {carried_columns(field, bits, folds, 0)},
    .carried_half_columns = {carried_columns(field, bits, folds, limbs // 2)},
"""
    return limb_modulus(field, bits, extra)


def ifma_header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/ifma/<curve>_constants.h."""
    return [limb_modulus(field, 52) for field in (curve.fq, curve.fr)]


def avx2_header(curve: Curve) -> list[str]:
    """The definitions of cpu_fallback/avx2/<curve>_constants.h."""
    return [narrow_modulus(field) for field in (curve.fq, curve.fr)]
