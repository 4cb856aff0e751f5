"""Constants for the GPU's kernels, which compute in 32-bit limbs."""

from .curves import Curve
from .field import Field, digits


def modulus(field: Field) -> str:
    """Functions, not arrays: device code can fold them into its instructions."""
    p, radix, limbs = field.p, field.radix, 2 * field.words
    values = {"p": p, "one": radix % p, "r_squared": radix**2 % p, "r_cubed": radix**3 % p}
    functions = "".join(
        f"""    __device__ static constexpr uint32_t {name}(int i)
    {{
        constexpr uint32_t limb[] = {digits(value, limbs, 32)};
        return limb[i];
    }}
"""
        for name, value in values.items()
    )
    return f"""struct zk_{field.name}_modulus {{
    static constexpr int limbs = {limbs}, bits = {p.bit_length()};
    static constexpr uint32_t negated_inverse = 0x{-pow(p, -1, 1 << 32) % (1 << 32):08x};
{functions}}};"""


def header(curve: Curve) -> list[str]:
    """The definitions of cuda/kernels/<curve>_constants.cuh."""
    return ["#include <stdint.h>", modulus(curve.fq), modulus(curve.fr)]
