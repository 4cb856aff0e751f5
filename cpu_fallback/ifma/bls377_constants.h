/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

static const zk_limb_modulus zk_bls377_fq_limbs = {
    .headroom = 654246626097,
    .p = {0x8c00000000001, 0x4430000000850, 0xa094800170b5d, 0x138f1ef3622fb, 0xb1a22d9f300f5,
        0x3b05c06ca1493, 0xa4617c510eac6, 0x0000000001ae3},
    .negated_inverse = 0x8bfffffffffff,
    .top_reciprocal = 0x98521c433c,
    .one = {0x33f67abdcbccf, 0x13a714cde2ff1, 0x80ef04efd57bd, 0x68acd5a37c3a6, 0x8c63c8655a9bd,
        0x7b4891129d194, 0xb78d3aa6ef92f, 0x0000000000028},
    .from_packed = {0x07ccefe7c5a25, 0x9dee49ccfcf9a, 0x3dc3ff79f2a81, 0xb7eaa16af28b0, 0xe5d18e3b07d04,
        0x85efd62fb7463, 0x8c84314d2bbc1, 0x0000000000197},
    .to_packed = {0xdffffffffff68, 0x837fffffb102c, 0xa7d3ff251409f, 0x63059f7db3a98, 0x87b4e97b76e7c,
        0xf495bf803c84e, 0x661e2fdf49a4c, 0x00000000008d6},
    .to_integer = {0x0000100000000, 0x0000000000000, 0x0000000000000, 0x0000000000000, 0x0000000000000,
        0x0000000000000, 0x0000000000000, 0x0000000000000},
    .from_integer = {0x28d21be8dc14d, 0x640583d131f06, 0x9587947f9ee17, 0x062ff5644a959, 0x009e1dd6d0ff5,
        0x8a18b41d687b8, 0x3b705b9a006ef, 0x000000000061f},
    .from_high_integer = {0x31e1f63e3eac7, 0x6656ff6633316, 0x808c54bed4ef9, 0xe63c56752d4cc,
        0x92f37b9258038, 0x7dd1b3f8db552, 0x439dfb4a78835, 0x00000000002e7},
};

static const zk_limb_modulus zk_bls377_fr_limbs = {
    .headroom = 219,
    .p = {0x1800000000001, 0xfed00000010a1, 0xc37b00159aa76, 0xa55660b44d1e5, 0x012ab655e9a2c},
    .negated_inverse = 0x17fffffffffff,
    .top_reciprocal = 0xdb,
    .one = {0x77fffffffff25, 0x040fffff1c630, 0xc5c6ed84b2c34, 0x8f1b45c207071, 0x0076048121bce},
    .from_packed = {0xefffffffff24a, 0x481ffff1bff40, 0xc78cd7c98c476, 0x11ae17e6a1bb9, 0x0060020ea1fdd},
    .to_packed = {0xc7ffffffffff3, 0x0f6ffffff27d1, 0x12c0fee7257f5, 0x9a9d16d815755, 0x00d4bda322bbb},
    .to_integer = {0x0000000000010, 0x0000000000000, 0x0000000000000, 0x0000000000000, 0x0000000000000},
    .from_integer = {0x77bab861857b0, 0x58860591f25d5, 0xdc8593cc2c27b, 0x939a7cc008fe5, 0x011fdae7eff1c},
    .from_high_integer = {0x1dc90f65454bb, 0x00d271699171d, 0xf87012f647ded, 0xa2fb3ad06dd74,
        0x002c4ff7c5969},
};
