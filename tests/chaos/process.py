"""A program that is meant to run until it is killed."""

import os
import signal
import subprocess
from pathlib import Path


class Process:
    def __init__(self, name: str, folder: Path, command: list[str], variables: dict[str, str]) -> None:
        self.name = name
        self.log = folder / f"{name}.log"
        self._command = ["setpriv", "--pdeathsig", "KILL", *command]
        self._variables = {k: v for k, v in os.environ.items() if not k.startswith("ZKRIG_")} | variables
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Needs the main thread: the program ends with the thread that started it."""
        with self.log.open("ab") as log:
            log.write(b"--- started\n")
            log.flush()
            self._child = subprocess.Popen(
                self._command,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def check(self) -> None:
        if self._child and self._child.poll() is not None:
            raise RuntimeError(f"{self.name} ended by itself, with status {self._child.returncode}")

    def kill(self) -> None:
        if self._child and self._child.poll() is None:
            os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
        self._child = None

    def kill_and_restart(self) -> None:
        self.check()
        self.kill()
        self.start()
