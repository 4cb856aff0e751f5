"""The constants of Boojum's Poseidon2.

Its round constants are Plonky2's for the first Poseidon: the first 360 integers below SAMPLE_END that
Rust's rand 0.8 draws from ChaCha8, seeded with the integer 0.
"""

import hashlib
import itertools
import struct
from collections.abc import Iterator

SAMPLE_END = 2**64 - 9 * 2**28 + 1  # the modulus of the field that Plonky2 had before Goldilocks
WIDTH, OUTER_ROUNDS, PARTIAL_ROUNDS = 12, 4, 22
DIAGONAL_SHIFTS = [4, 14, 11, 8, 0, 5, 2, 9, 13, 6, 3, 12]

# Of ALL_ROUND_CONSTANTS in the boojum crate, as little-endian words.
SHA256 = "43f0d8f3cb530a7113cbfeaacc87f57108f168bfce05e42f58ba76844ac801ea"

TABLE_MACRO = """#ifdef __CUDACC__
#define ZK_POSEIDON2_TABLE static __constant__ constexpr
#else
#define ZK_POSEIDON2_TABLE static const
#endif"""


def rotate_left(word: int, bits: int) -> int:
    return (word << bits | word >> (32 - bits)) % 2**32


def expand_seed(state: int) -> Iterator[int]:
    """PCG32, with which rand turns an integer into a key."""
    while True:
        state = (state * 6364136223846793005 + 11634580027462260723) % 2**64
        yield rotate_left(((state >> 18 ^ state) >> 27) % 2**32, -(state >> 59) % 32)


def chacha8(key: list[int]) -> Iterator[int]:
    """The key stream in 64-bit words."""
    for counter in itertools.count():
        start = [*struct.unpack("<4I", b"expand 32-byte k"), *key, counter, 0, 0, 0]
        words = start.copy()
        for turn, column in itertools.product(range(8), range(4)):
            a, b, c, d = (4 * row + (column + row * (turn % 2)) % 4 for row in range(4))
            for total, addend, mixed, bits in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
                words[total] = (words[total] + words[addend]) % 2**32
                words[mixed] = rotate_left(words[mixed] ^ words[total], bits)
        block = struct.pack("<16I", *((word + start[i]) % 2**32 for i, word in enumerate(words)))
        yield from struct.unpack("<8Q", block)


def round_constants() -> list[list[int]]:
    products = (word * SAMPLE_END for word in chacha8(list(itertools.islice(expand_seed(0), 8))))
    draws = (product >> 64 for product in products if product % 2**64 < SAMPLE_END)
    rounds = [list(itertools.islice(draws, WIDTH)) for _ in range(2 * OUTER_ROUNDS + PARTIAL_ROUNDS)]
    packed = b"".join(struct.pack(f"<{WIDTH}Q", *constants) for constants in rounds)
    if hashlib.sha256(packed).hexdigest() != SHA256:
        raise ArithmeticError("the round constants are not Boojum's")
    return rounds


def braced(words: list[int]) -> str:
    return "{" + ", ".join(f"{word:#018x}" for word in words) + "}"


def header() -> list[str]:
    rounds = round_constants()
    full = "".join(f"    {braced(row)},\n" for row in rounds[:OUTER_ROUNDS] + rounds[-OUTER_ROUNDS:])
    partial = braced([row[0] for row in rounds[OUTER_ROUNDS:-OUTER_ROUNDS]])
    shifts = ", ".join(map(str, DIAGONAL_SHIFTS))
    return [
        "#include <stdint.h>",
        TABLE_MACRO,
        f"ZK_POSEIDON2_TABLE uint64_t zk_poseidon2_full_constants[{2 * OUTER_ROUNDS}][{WIDTH}] = "
        f"{{\n{full}}};",
        f"ZK_POSEIDON2_TABLE uint64_t zk_poseidon2_partial_constants[{PARTIAL_ROUNDS}] = {partial};",
        "/* A partial round's matrix is all ones, plus these powers of 2 on its diagonal. */\n"
        f"ZK_POSEIDON2_TABLE unsigned zk_poseidon2_diagonal_shifts[{WIDTH}] = {{{shifts}}};",
    ]
