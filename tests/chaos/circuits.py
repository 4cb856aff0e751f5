"""Three small circuits. Two were made by circom and snarkjs, and get a new witness for each job."""

import json
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "groth16_formats" / "fixtures"
ORDER = 21888242871839275222246405745257275088548364400416034343698204186575808495617


@dataclass(frozen=True)
class Circuit:
    name: str
    folder: Path
    draw_wires: Callable[[random.Random], list[int]] | None

    def draw_witness(self, dice: random.Random) -> bytes:
        """A .wtns file, whose values come last."""
        sample = (self.folder / "witness.wtns").read_bytes()
        wires = self.draw_wires(dice) if self.draw_wires else []
        values = b"".join((wire % ORDER).to_bytes(32, "little") for wire in wires)
        return sample[: len(sample) - len(values)] + values

    def signals_of(self, witness: bytes) -> list[str]:
        count = json.loads((self.folder / "verification_key.json").read_text())["nPublic"]
        wire_count = int.from_bytes(witness[60:64], "little")
        values = witness[-32 * wire_count :]
        return [str(int.from_bytes(values[32 * i : 32 * i + 32], "little")) for i in range(1, count + 1)]


def cubic_wires(dice: random.Random) -> list[int]:
    slope, x = dice.randrange(ORDER), dice.randrange(1, ORDER)
    return [1, x**3 + slope * x + 5, pow(x, -1, ORDER), slope, x, x**2, x**3]


def factor_wires(dice: random.Random) -> list[int]:
    factor = dice.randrange(1, ORDER)
    return [1, factor, 33 * pow(factor, -1, ORDER)]


def make_circuits(zkrig: Path, folder: Path) -> list[Circuit]:
    practice = folder / "practice"
    flags = ["--cpu-only", "--log-n", "4", "--seconds", "0.1", "--save", str(practice)]
    made = subprocess.run([str(zkrig), "bench", "groth16", *flags], capture_output=True, text=True)
    if made.returncode != 0:
        raise RuntimeError(f"zkrig bench could not save a circuit: {made.stderr}")
    return [
        Circuit("cubic", FIXTURES / "cubic", cubic_wires),
        Circuit("factors", FIXTURES / "silent", factor_wires),
        Circuit("practice", practice, None),
    ]
