"""Constants for the GPU's kernels, which compute in 32-bit limbs."""

from .curves import Curve
from .field import Field, digits


def functions(field: Field, values: dict[str, int]) -> str:
    """Functions, not arrays: device code can fold them into its instructions."""
    return "".join(
        f"""    __device__ static constexpr uint32_t {name}(int i)
    {{
        constexpr uint32_t limb[] = {digits(value, 2 * field.words, 32)};
        return limb[i];
    }}
"""
        for name, value in values.items()
    )


def modulus(field: Field) -> str:
    p, radix, limbs = field.p, field.radix, 2 * field.words
    values = {"p": p, "one": radix % p, "r_squared": radix**2 % p, "r_cubed": radix**3 % p}
    return f"""struct zk_{field.name}_modulus {{
    static constexpr int limbs = {limbs}, bits = {p.bit_length()};
    static constexpr uint32_t negated_inverse = 0x{-pow(p, -1, 1 << 32) % (1 << 32):08x};
{functions(field, values)}}};"""


def edwards_form(curve: Curve) -> str:
    """For y^2 = x^3 + 1. With u = (x + 1) / sqrt(3) it is a Montgomery curve, and that gives the twisted
    Edwards curve of a = 2 sqrt(3) - 3 and d = -2 sqrt(3) - 3. Its x is then scaled so that a is -1."""
    fq, p = curve.fq, curve.fq.p
    root = fq.sqrt(3)
    x_scale = root and fq.sqrt((3 - 2 * root) % p)
    if not root or not x_scale:
        raise ValueError(f"{curve.name} has no twisted Edwards form with a = -1")
    values = {"root_of_3": root, "x_scale": x_scale, "d": (2 * root + 3) * pow(2 * root - 3, -1, p)}
    elements = {name: value * fq.radix % p for name, value in values.items()}
    return f"struct zk_{curve.name}_edwards_form {{\n{functions(fq, elements)}}};"


def header(curve: Curve) -> list[str]:
    """The definitions of cuda/kernels/<curve>_constants.cuh."""
    forms = [edwards_form(curve)] if curve.b == 1 else []
    return ["#include <stdint.h>", modulus(curve.fq), modulus(curve.fr), *forms]
