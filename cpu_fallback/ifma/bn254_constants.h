/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

static const zk_limb_modulus zk_bn254_fq_limbs = {
    .headroom = 84,
    .p = {0x08c16d87cfd47, 0x916871ca8d3c2, 0x181585d97816a, 0xa029b85045b68, 0x030644e72e131},
    .negated_inverse = 0x20782e4866389,
    .top_reciprocal = 0x54,
    .one = {0x20880f6fce4b4, 0x49baa989a8455, 0x18f014a498908, 0x724f85a9201d8, 0x01f16424e1bb7},
    .from_packed = {0xb0f2afaec667a, 0xed9626b0fffbd, 0x9e2a0fcad825a, 0xe357276f48b70, 0x00d791464ef86},
    .to_packed = {0xd438dc58f0d9d, 0x28f5c70b3dd35, 0x879462c0a78eb, 0xdf2f666ea36f7, 0x00e0a77c19a07},
    .to_integer = {0x0000000000010, 0x0000000000000, 0x0000000000000, 0x0000000000000, 0x0000000000000},
    .from_integer = {0xead8787b5ae02, 0xfa736c8aa4ba8, 0x1154eb02f6ebb, 0x11a10a116483a, 0x00cc15a36e920},
    .from_high_integer = {0x162192c71292a, 0xbc5e11f1e6c39, 0xe933c0e4412e4, 0x12adc4cdf79f9,
        0x02bebd88609a2},
};

static const zk_limb_modulus zk_bn254_fr_limbs = {
    .headroom = 84,
    .p = {0x1f593f0000001, 0x4879b9709143e, 0x181585d2833e8, 0xa029b85045b68, 0x030644e72e131},
    .negated_inverse = 0x1f593efffffff,
    .top_reciprocal = 0x54,
    .one = {0xb6b753fffffac, 0x380f271055b9d, 0x18f016ecef7c8, 0x724f85a9201d8, 0x01f16424e1bb7},
    .from_packed = {0x31f8c9ffffab6, 0xac31329faef6e, 0x9e2a3495d7570, 0xe357276f48b70, 0x00d791464ef86},
    .to_packed = {0x6341c4ffffffb, 0x959f60cd29ac9, 0x879462e36fc76, 0xdf2f666ea36f7, 0x00e0a77c19a07},
    .to_integer = {0x0000000000010, 0x0000000000000, 0x0000000000000, 0x0000000000000, 0x0000000000000},
    .from_integer = {0xe645ae216da70, 0x1e35c59e31bb8, 0xbb808553fe3ab, 0x4a58c49833d53, 0x0216d0b17f4e4},
    .from_high_integer = {0x5b7cb8bf003fc, 0xbfe8d5a940d9c, 0x3f79d5e03ba2a, 0xd721b28b4f701,
        0x00df45aec77ff},
};
