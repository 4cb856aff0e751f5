"""Prime fields, and their elements as C initialisers."""

from dataclasses import dataclass


def digits(value: int, count: int, bits: int = 64) -> str:
    """An integer as the initialiser of a little-endian array."""
    if not 0 <= value < 1 << (count * bits):
        raise ValueError(f"{value} does not fit {count} digits of {bits} bits")
    parts = (value >> (bits * i) & ((1 << bits) - 1) for i in range(count))
    return "{" + ", ".join(f"0x{part:0{bits // 4}x}" for part in parts) + "}"


@dataclass(frozen=True)
class Field:
    name: str
    p: int
    non_square: int

    @property
    def words(self) -> int:
        return (self.p.bit_length() + 63) // 64

    @property
    def radix(self) -> int:
        return 1 << (64 * self.words)

    @property
    def two_adicity(self) -> int:
        return ((self.p - 1) & (1 - self.p)).bit_length() - 1

    @property
    def root_of_unity(self) -> int:
        return pow(self.non_square, self.p >> self.two_adicity, self.p)

    def montgomery(self, value: int) -> str:
        """The words of an element."""
        return digits(value * self.radix % self.p, self.words)

    def element(self, value: int) -> str:
        """The struct that holds those words."""
        return "{" + self.montgomery(value) + "}"

    def sqrt(self, square: int) -> int | None:
        """The smaller square root, if there is one."""
        p = self.p
        if pow(square, p >> 1, p) == p - 1:
            return None
        odd = p >> self.two_adicity
        root, excess, unity = pow(square, (odd + 1) // 2, p), pow(square, odd, p), self.root_of_unity
        for k in reversed(range(self.two_adicity - 1)):
            if pow(excess, 1 << k, p) != 1:
                root, excess = root * unity % p, excess * unity * unity % p
            unity = unity * unity % p
        return min(root, p - root)

    def cube_roots_of_unity(self) -> list[int]:
        """The two that are not 1, smaller first."""
        root = next(r for base in range(2, self.p) if (r := pow(base, self.p // 3, self.p)) != 1)
        return sorted([root, root * root % self.p])

    def modulus(self) -> str:
        """The field's zk_modulus."""
        if pow(self.non_square, self.p >> 1, self.p) != self.p - 1 or 2 * self.p >= self.radix:
            raise ValueError(f"{self.name} needs a true non-square and a spare bit")
        return f"""static const zk_modulus zk_{self.name}_modulus = {{
    .words = {self.words},
    .bits = {self.p.bit_length()},
    .p = {digits(self.p, self.words)},
    .negated_inverse = 0x{-pow(self.p, -1, 1 << 64) % (1 << 64):016x},
    .one = {self.montgomery(1)},
    .r_squared = {self.montgomery(self.radix)},
    .r_cubed = {self.montgomery(self.radix**2)},
    .two_adicity = {self.two_adicity},
    .root_of_unity = {self.montgomery(self.root_of_unity)},
}};"""
