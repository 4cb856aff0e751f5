"""A real pool in a folder of its own, and stand-ins for those who talk to it."""

import contextlib
import copy
import hashlib
import http.client
import http.server
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import urllib.parse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests"))
PROGRAM = os.environ.get("ZKRIG_TEST_PROGRAM", str(ROOT / "build/zkrig"))
PATIENCE = 120  # seconds, for anything that should happen at once
WORKER_TOKEN, CLIENT_TOKEN = "the-workers-secret", "the-clients-secret"
TOKENS = ("--worker-token", WORKER_TOKEN, "--client-token", CLIENT_TOKEN)
JSON = {"Content-Type": "application/json"}
CPU = {"id": "cpu", "name": "Some CPU", "memory": 1 << 30}
HOSTILE_NAMES = ['<img src=x onerror="document.title=1">', "\x1b[2Jred\r\nline", '=1+1","\\', "@SUM(A1)"]
WASM, GRAPH = (ROOT / f"tests/groth16_formats/fixtures/cubic/circuit.{kind}" for kind in ("wasm", "graph"))
WITNESS_PROGRAM = [sys.executable, "-BS", str(ROOT / "tests/support/cubic_witness.py")]
FAILING_PROGRAM = ["sh", "-c", "exit 1"]

T = TypeVar("T")


class Circuit:
    """A key and a witness, and for one of the fixtures the rest of what circom and snarkjs made."""

    def __init__(self, name: str, folder: Path | None = None) -> None:
        self.name = name
        self.folder = folder or ROOT / "tests/groth16_formats/fixtures" / name
        self.key = (self.folder / "circuit.zkey").read_bytes()
        self.witness = (self.folder / "witness.wtns").read_bytes()
        if folder:
            return
        self.input = (self.folder / "input.json").read_bytes()
        self.proof, self.public, self.vkey = (
            json.loads((self.folder / f"{stem}.json").read_text())
            for stem in ("proof", "public", "verification_key")
        )

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.key).hexdigest()


CUBIC, SILENT = Circuit("cubic"), Circuit("silent")


def until(condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.01)
    return value


def environment(**more: str) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name == "PATH" or "SAN_OPTIONS" in name}
    return {**kept, "CUDA_VISIBLE_DEVICES": "-1", **more}


def zkrig(*arguments: str | Path, stdin: bytes = b"", **variables: str) -> tuple[int, str, str]:
    done = subprocess.run(
        [PROGRAM, *arguments],
        input=stdin,
        capture_output=True,
        env=environment(**variables),
        timeout=PATIENCE,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def make_certificate(folder: Path, name: str = "own") -> tuple[Path, Path]:
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @staticmethod
    def read(response: http.client.HTTPResponse) -> "Reply":
        with response:
            return Reply(response.status, response.headers, response.read())

    @staticmethod
    def of_socket(connection: socket.socket) -> "Reply":
        response = http.client.HTTPResponse(connection)
        response.begin()
        return Reply.read(response)

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Pool:
    def __init__(
        self, folder: Path, flags: Sequence[str | Path], wrapper: Sequence[str] = (), program: str = PROGRAM
    ) -> None:
        self.folder, self.data = folder, folder / "data"
        self.command = [*wrapper, program, "pool", "--verbose", "--data", self.data, "--listen", "0", *flags]
        self.trusted: Path | None = None  # the certificate, if it has TLS
        self.token = CLIENT_TOKEN  # for a call that names none
        self.start()

    def start(self, *flags: str) -> None:
        with (self.folder / "out").open("w") as out, (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, *flags], stdout=out, stderr=log, env=environment()
            )
        until(lambda: "Status page" in self.printed or self.process.poll() is not None)
        found = re.search(r"-o '?\S+:(\d+)'? .*--pool '?((https?)://(\S+):(\d+))", self.printed, re.DOTALL)
        assert found, self.log
        self.stratum_port, self.url, self.host, self.port = int(found[1]), found[2], found[4], int(found[5])

    def restart(self) -> None:
        """After SIGKILL, on the same ports."""
        self.process.kill()
        self.process.wait()
        self.start("--listen", f"{self.host}:{self.stratum_port}", "--http", f"{self.host}:{self.port}")

    def stop(self) -> None:
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0, self.log
        finally:
            self.process.kill()

    @property
    def printed(self) -> str:
        return (self.folder / "out").read_text()

    @property
    def log(self) -> str:
        return (self.folder / "log").read_bytes().decode()

    def connect(self, port: int = 0) -> socket.socket:
        connection = socket.create_connection((self.host, port or self.port), PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not self.trusted:
            return connection
        context = ssl.create_default_context(cafile=self.trusted)
        return context.wrap_socket(connection, server_hostname=self.host)

    def call(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None = None,
        headers: dict[str, str] | None = None,
        token: str | None = "",
    ) -> Reply:
        token = self.token if token == "" else token
        authorization = {"Authorization": f"Bearer {token}"} if token else {}
        with contextlib.closing(http.client.HTTPConnection(self.host, self.port)) as connection:
            connection.sock = self.connect()
            connection.request(method, path, body, {**authorization, **(headers or {})})
            return Reply.read(connection.getresponse())

    def begin(self, request: str, *headers: str) -> socket.socket:
        """Sends only the head of a request."""
        lines = [f"{request} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {self.token}", *headers]
        connection = self.connect()
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return connection

    def get(self, path: str) -> Any:
        reply = self.call("GET", path)
        assert reply.status == 200, reply
        return reply.json

    def add_token(self, name: str, role: str, **query: object) -> str:
        reply = self.call(
            "POST", "/v1/tokens?" + urllib.parse.urlencode({"name": name, "role": role, **query})
        )
        assert reply.status == 201, reply
        return reply.json["token"]

    def acting_with(self, token: str) -> "Pool":
        """The same pool, for the holder of another token."""
        view = copy.copy(self)
        view.token = token
        return view

    def register(self, circuit: Circuit = CUBIC, name: str = "") -> Reply:
        return self.call("PUT", f"/v1/circuits/{name or circuit.name}?sha256={circuit.sha256}", circuit.key)

    def put_generator(self, generator: bytes, name: str = "cubic", sends: bool = True) -> Reply:
        path = f"/v1/circuits/{name}/generator?sha256={hashlib.sha256(generator).hexdigest()}"
        return self.call("PUT", path, generator if sends else None)

    def submit(self, query: str = "", circuit: Circuit = CUBIC, name: str = "") -> str:
        reply = self.call("POST", f"/v1/jobs?circuit={name or circuit.name}{query}", circuit.witness)
        assert reply.status == 201, reply
        return reply.json["id"]

    def submit_input(self, given: object) -> str:
        reply = self.call("POST", "/v1/jobs?circuit=cubic", json.dumps(given).encode(), JSON)
        assert reply.status == 201, reply
        return reply.json["id"]

    def await_job(self, job: str, condition: Callable[[Any], object]) -> Any:
        return until(lambda: condition(record := self.get(f"/v1/jobs/{job}")) and record)

    def await_end(self, job: str) -> Any:
        return self.await_job(job, lambda record: record["finished_at"])

    def files(self) -> list[Path]:
        """Keys, generators, witnesses and uploads, as the pool sees them."""
        data = Path(f"/proc/{self.process.pid}/root{self.data}")
        return sorted(Path(folder, name) for folder, _, names in os.walk(data) for name in names
                      if Path(folder) != data)  # fmt: skip


class Worker:
    """Speaks docs/protocol.md, and answers with the fixtures' own proofs."""

    def __init__(
        self,
        pool: Pool,
        name: str,
        devices: Sequence[dict[str, Any]] = (CPU,),
        programs: Sequence[str] = (),
        token: str = WORKER_TOKEN,
        **more: object,
    ) -> None:
        self.connection = pool.connect(pool.stratum_port)
        self.lines = self.connection.makefile("rb")
        self.notices: list[dict[str, Any]] = []
        self.ask("mining.subscribe", ["test jobs/1", "AleoStratum/2.0.0", None])
        assert self.ask("mining.authorize", [name, token])
        assert self.ask(
            "jobs.offer", {"memory": 1 << 34, "devices": devices, "keys": [], "programs": programs, **more}
        )

    def ask(self, method: str, params: object) -> object:
        request = {"jsonrpc": "2.0", "method": method, "params": params, "id": 1}
        self.connection.sendall(json.dumps(request).encode() + b"\n")
        while "method" in (message := json.loads(self.lines.readline())):
            self.notices.append(message)
        return message.get("result")

    def await_notice(self, method: str) -> Any:
        """Drops those before it."""
        while True:
            notice = self.notices.pop(0) if self.notices else json.loads(self.lines.readline())
            if notice["method"] == method:
                return notice["params"]

    def lease(self) -> dict[str, Any]:
        return self.await_notice("jobs.lease")

    def prove(self, lease: dict[str, Any] | None = None, circuit: Circuit = CUBIC) -> object:
        lease = lease or self.lease()
        signals = {"signals": circuit.public} if lease["data"] == "input" else {}
        return self.ask("jobs.result", {"lease": lease["lease"], "proof": circuit.proof, **signals})

    def close(self) -> None:
        self.lines.close()
        self.connection.close()


class Site(http.server.ThreadingHTTPServer):
    """Answers each request with what `answer` gives for its path, and notes its idempotency key."""

    def __init__(self, answer: Callable[[str], tuple[int, bytes]]) -> None:
        self.keys: list[str] = []
        site = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                site.keys.append(self.headers.get("Idempotency-Key", ""))
                status, body = answer(self.path)
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Case(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="zkrig-api-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def start_pool(self, *flags: str | Path, wrapper: Sequence[str] = (), program: str = PROGRAM) -> Pool:
        pool = Pool(self.folder, flags, wrapper, program)
        self.addCleanup(pool.stop)
        return pool

    def start_managed_pool(self, *flags: str | Path) -> Pool:
        """One with named tokens only, whose calls are an admin's."""
        pool = self.start_pool(*flags)
        pool.token = pool.add_token("root", "admin")
        return pool

    def start_worker(self, pool: Pool, name: str = "rig", **offer: Any) -> Worker:
        worker = Worker(pool, name, **offer)
        self.addCleanup(worker.close)
        return worker

    def start_site(self, answer: Callable[[str], tuple[int, bytes]]) -> Site:
        site = Site(answer)
        self.addCleanup(site.server_close)
        self.addCleanup(site.shutdown)
        return site

    def start_process(self, *command: str | Path, **variables: str) -> tuple[subprocess.Popen[bytes], Path]:
        """Gives its log too."""
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as log:
            process = subprocess.Popen(command, stderr=log, cwd=self.folder, env=environment(**variables))
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process, Path(log.name)

    def start_rig(
        self,
        pool: Pool,
        name: str = "rig",
        *flags: str | Path,
        program: Sequence[str] = (),
        port: int = 0,
        zkrig: str = PROGRAM,
        wrapper: Sequence[str] = (),
    ) -> tuple[subprocess.Popen[bytes], Path]:
        """A real one on the CPU, with a key cache of its own and perhaps a witness program for `cubic`."""
        config = self.folder / f"{name}.yaml"
        config.write_text(f"witness-programs:\n  cubic: {json.dumps(program)}\n" if program else "")
        pool_flags = ("-o", f"{pool.host}:{port or pool.stratum_port}", "-u", name)
        own = (
            "--cpu-only",
            "-t",
            "1",
            "--key-cache",
            self.folder / f"{name}-keys",
            "--witness-memory",
            "200M",
        )
        rig, log = self.start_process(*wrapper, zkrig, "run", "-c", config, *pool_flags, *own, *flags)
        self.addCleanup(rig.wait, PATIENCE)
        self.addCleanup(rig.terminate)
        return rig, log

    def make_practice_circuit(self) -> Circuit:
        folder = self.folder / "practice"
        made = zkrig("bench", "groth16", "--cpu-only", "--log-n", "4", "--seconds", "0.01", "--save", folder)
        self.assertEqual(made[0], 0, made[2])
        return Circuit("practice", folder)

    def assert_refused(self, reply: Reply, status: int, code: str, words: str = "") -> None:
        self.assertEqual((reply.status, reply.json.get("error", {}).get("code")), (status, code), reply.body)
        self.assertIn(words, reply.json["error"]["message"])
