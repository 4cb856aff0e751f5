"""One pool, its workers and its clients, and the faults that befall them."""

import csv
import hashlib
import json
import random
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import liar
from .circuits import Circuit
from .client import Client
from .process import Process
from .relay import HOST, Relay

CLIENTS = 32
OPENING_JOBS = 6  # for the slowest worker and the liar alone, so that both are sure to have a part
FAULT_ROUNDS = 4
PATIENCE_SECONDS = 180  # for any progress at all


@dataclass(frozen=True)
class Plan:
    zkrig: Path
    folder: Path
    store: str
    servers: int
    simulator: dict[str, str] | None  # the variables that give a worker simulated GPUs
    circuits: list[Circuit]
    jobs: int
    seed: int


@dataclass
class Job:
    circuit: Circuit
    witness: bytes
    id: str = ""
    record: dict[str, Any] = field(default_factory=dict)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise RuntimeError(complaint)


class Trial:
    def __init__(self, plan: Plan) -> None:
        plan.folder.mkdir()
        self.plan = plan
        self.dice = random.Random(plan.seed)
        circuits = [plan.circuits[i % len(plan.circuits)] for i in range(plan.jobs)]
        self.jobs = [Job(circuit, circuit.draw_witness(self.dice)) for circuit in circuits]
        self.faults: Counter[str] = Counter()
        self.stopping = threading.Event()
        self.clients = ThreadPoolExecutor(CLIENTS)
        self.orders: list[Future[None]] = []

        hosts = [f"127.0.0.{10 + i}" for i in range(plan.servers)]
        self.stratum, self.http = Relay(hosts), Relay(hosts)
        self.api = Client(self.http.port, secrets.token_hex(16), self.stopping)
        self.token = secrets.token_hex(16)
        self.servers = [self._server(f"pool{i}", host) for i, host in enumerate(hosts)]
        self.workers = [
            self._worker("gpus", "0,1"),
            self._worker("mixed", "0,cpu"),
            self._worker("cpu", "cpu"),
        ]
        self.liar = liar.Liar(plan.zkrig, plan.folder / "liar", self.stratum.port, self.token, self.stopping)

    def _server(self, name: str, host: str) -> Process:
        command = [str(self.plan.zkrig), "pool", "--data", str(self.plan.folder / "data"), "--verbose"]
        command += ["--listen", f"{host}:{self.stratum.port}", "--http", f"{host}:{self.http.port}"]
        # Faults come so thick that a good job could use up the usual eight attempts.
        command += ["--lease-seconds", "3", "--bench-seconds", "1", "--max-attempts", "50"]
        hidden = {"ZKRIG_WORKER_TOKEN": self.token, "ZKRIG_CLIENT_TOKEN": self.api.token}
        return Process(name, self.plan.folder, command, hidden | {"ZKRIG_STORE": self.plan.store})

    def _worker(self, name: str, devices: str) -> Process:
        command = [str(self.plan.zkrig), "run", "-o", f"{HOST}:{self.stratum.port}", "-u", name, "-t", "1"]
        command += ["-p", self.token, "-d", devices if self.plan.simulator else "cpu", "--verbose"]
        command += ["--key-cache", str(self.plan.folder / f"{name}-keys")]
        return Process(name, self.plan.folder, command, self.plan.simulator or {})

    def _order(self, number: int) -> None:
        job = self.jobs[number]
        path = f"/v1/jobs?circuit={job.circuit.name}"
        record = json.loads(self.api.send("POST", path, job.witness, f"job-{number}"))
        job.id = record["id"]
        while record["state"] in ("queued", "running"):
            record = self.api.get(f"/v1/jobs/{job.id}?wait=2")  # a lost job gives 404
        require(record["state"] == "done", f"a good job did not come back: {record}")
        job.record = record

    def _register(self) -> None:
        for circuit in self.plan.circuits:
            key = (circuit.folder / "circuit.zkey").read_bytes()
            self.api.send("PUT", f"/v1/circuits/{circuit.name}?sha256={hashlib.sha256(key).hexdigest()}", key)

    def _order_up_to(self, count: int) -> None:
        self.orders += [self.clients.submit(self._order, i) for i in range(len(self.orders), count)]

    def _count_done(self) -> int:
        return len([order.result() for order in self.orders if order.done()])

    def _wait(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            for process in self.servers + self.workers:
                process.check()
            require(time.monotonic() < deadline, f"gave up waiting for {what}")
            time.sleep(0.02)

    def _wait_for_jobs(self, count: int) -> None:
        self._wait(lambda: self._count_done() >= count, f"job {count} of {self.plan.jobs}")

    def _call(self, task: Callable[[], None], what: str) -> None:
        call = self.clients.submit(task)
        self._wait(call.done, what)
        call.result()

    def _strike(self, fault: str) -> None:
        if fault == "pool killed":
            self.dice.choice(self.servers).kill_and_restart()
        elif fault == "all links cut":
            for link in self.stratum.links() + self.http.links():
                link.is_cut = True
        elif fault == "link muted":
            self._wait(lambda: bool(self.stratum.links()), "a worker to connect")
            for link in self.stratum.links()[:1]:
                link.is_mute = True
        else:
            next(worker for worker in self.workers if fault == f"{worker.name} killed").kill_and_restart()
        self.faults[fault] += 1

    def _storm(self) -> None:
        """Faults are paced by the jobs done, so that each finds work under way on any machine."""
        kinds = ["pool killed", "all links cut", "link muted", *(f"{w.name} killed" for w in self.workers)]
        faults = self.dice.sample(kinds * FAULT_ROUNDS, len(kinds) * FAULT_ROUNDS)
        moments = sorted(self.dice.sample(range(OPENING_JOBS, self.plan.jobs - CLIENTS), len(faults)))
        for number, (fault, moment) in enumerate(zip(faults, moments, strict=True)):
            self._order_up_to(moment + CLIENTS)
            self._wait_for_jobs(moment)
            time.sleep(self.dice.uniform(0, 0.03))
            self._strike(fault)
            if len(self.servers) > 1 and number == 2 * len(faults) // 3:
                self.servers[0].check()
                self.servers.pop(0).kill()
                self.faults["pool killed for good"] += 1

    def _audit(self) -> None:
        ids = sorted(job.id for job in self.jobs)
        listed = sorted(job["id"] for job in self.api.list_all("jobs"))
        require(len(set(ids)) == len(ids) and listed == ids, f"{len(ids)} orders made {len(listed)} jobs")
        for job in self.jobs:
            require(
                self.api.get(f"/v1/jobs/{job.id}") == job.record, f"job {job.id} changed after it was done"
            )
            require(
                job.record["public"] == job.circuit.signals_of(job.witness), f"wrong signals: {job.record}"
            )

        ledger = csv.DictReader(self.api.send("GET", "/v1/ledger.csv").decode().splitlines())
        credits = sorted((row["reference"], row["worker"], row["amount"]) for row in ledger)
        earned = sorted((job.id, job.record["worker"], "1") for job in self.jobs)
        require(credits == earned, f"the ledger's {len(credits)} entries are not one for each job")
        accounts = list(self.api.list_all("accounts"))
        totals = Counter({account["name"]: account["jobs"] for account in accounts})
        require(+totals == Counter(name for _, name, _ in credits), f"the accounts differ: {totals}")
        require(all(totals[worker.name] for worker in self.workers), f"a worker proved nothing: {totals}")
        blamed = [account["name"] for account in accounts if account["bad_proofs"]]
        require(blamed == [liar.NAME], f"bad proofs were blamed on {blamed}")

        seen = self.liar.seen
        require(not seen["wrong accepted"], "the pool accepted a wrong proof")
        require(seen["wrong refused"] and seen["right accepted"] and seen["benched"], f"the liar saw {seen}")
        for process in self.workers:
            require(b"gpusim: error" not in process.log.read_bytes(), f"{process.name} misused the GPU")

    def _files_are_gone(self) -> bool:
        data = self.plan.folder / "data"
        return not [*(data / "witnesses").iterdir(), *(data / "uploads").iterdir()]

    def run(self) -> None:
        try:
            for process in [*self.servers, self.workers[0]]:
                process.start()
            self.liar.start()
            self._call(self._register, "the circuits to be registered")
            self._order_up_to(OPENING_JOBS)
            self._wait_for_jobs(OPENING_JOBS)
            for worker in self.workers[1:]:
                worker.start()
            self._storm()
            self._order_up_to(self.plan.jobs)
            self._wait_for_jobs(self.plan.jobs)

            # What is audited comes from the disk, not from a server's memory.
            self.servers[0].kill_and_restart()
            self._call(self._audit, "the audit")
            self._wait(self._files_are_gone, "the witnesses to be removed")
        finally:
            self.stopping.set()
            for process in self.workers + self.servers:
                process.kill()
            self.clients.shutdown(cancel_futures=True)

    def summary(self) -> str:
        def listed(counts: Counter[str]) -> str:
            return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))

        retried = sum(job.record["attempts"] > 1 for job in self.jobs)
        return (
            f"  faults: {listed(self.faults)}\n"
            f"  proved by: {listed(Counter(job.record['worker'] for job in self.jobs))}\n"
            f"  retried: {retried}, at most {max(job.record['attempts'] for job in self.jobs)} attempts\n"
            f"  the liar's results: {listed(self.liar.seen)}"
        )
