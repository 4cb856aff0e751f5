"""Each fault gets a clear refusal, while others are served and what is stored stays whole."""

import contextlib
import errno
import re
import select
import socket
import unittest
from pathlib import Path

from harness import CUBIC, TOKENS, WORKER_TOKEN, Case, Pool, Reply, make_certificate, until

MIB = 1 << 20
POST = "POST /v1/jobs?circuit=cubic"


class Faults(Case):
    def start_with_a_job(self, *flags: str | Path, wrapper: tuple[str, ...] = ()) -> Pool:
        self.pool = self.start_pool(*TOKENS, *flags, wrapper=wrapper)
        self.pool.trusted = self.folder / "own.crt" if "--tls-cert" in flags else None
        self.pool.register()
        self.job = self.pool.submit()
        self.files = self.pool.files()
        return self.pool

    def assert_unharmed(self) -> None:
        pool = self.pool
        until(lambda: pool.files() == self.files)
        self.assertEqual([job["id"] for job in pool.get("/v1/jobs")["jobs"]], [self.job])
        worker = self.start_worker(pool)
        lease = worker.lease()
        for path, stored in (
            (f"/v1/keys/{CUBIC.sha256}", CUBIC.key),
            (f"/v1/leases/{lease['lease']}/witness", CUBIC.witness),
        ):
            self.assertEqual(
                pool.call("GET", path, None, {"Range": "bytes=9-"}, WORKER_TOKEN).body, stored[9:]
            )
        self.assertTrue(worker.prove(lease))
        pool.submit()

    def test_oversized_and_cut_off_uploads(self) -> None:
        pool = self.start_with_a_job("--max-witness", "1M")
        for body in (bytes(MIB + 1), [bytes(MIB // 4)] * 12):
            self.assert_refused(pool.call(*POST.split(), body), 413, "too_large", "1 MiB")
        for headers in (
            (f"Content-Length: {2 * MIB}", "Expect: 100-continue"),
            (f"Content-Length: {1 << 40}",),
        ):
            with pool.begin(POST, *headers) as unsent:
                self.assert_refused(Reply.of_socket(unsent), 413, "too_large")
        for request in (POST, f"PUT /v1/circuits/other?sha256={CUBIC.sha256}"):
            with pool.begin(request, "Content-Length: 300") as cut:
                cut.sendall(CUBIC.witness[:100])
                until(lambda: len(pool.files()) > len(self.files))
                cut.shutdown(socket.SHUT_WR)
                self.assert_refused(Reply.of_socket(cut), 400, "cut_off", "after 100 bytes")
        self.assert_unharmed()

    def test_a_client_that_stalls_over_tls(self) -> None:
        certificate, key = make_certificate(self.folder)
        pool = self.start_with_a_job("--stall-seconds", "2", "--tls-cert", certificate, "--tls-key", key)
        with (
            socket.create_connection((pool.host, pool.port), 120) as silent,
            pool.begin(POST, "Content-Length: 300") as stalled,
            pool.begin(f"GET /v1/jobs/{self.job}?wait=2.5") as patient,
        ):
            stalled.sendall(CUBIC.witness[:100])
            self.assertEqual(pool.get("/healthz"), {"status": "ok"})
            self.assert_refused(Reply.of_socket(stalled), 408, "stalled", "after 100 bytes")
            while silent.recv(100):  # an alert, and then the end
                pass
            self.assertEqual(Reply.of_socket(patient).json["state"], "queued")
        self.assert_unharmed()

    def test_a_large_body_is_not_held_in_memory(self) -> None:
        pool = self.start_with_a_job()

        def peak_bytes() -> int:
            status = Path(f"/proc/{pool.process.pid}/status").read_text()
            return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

        before = peak_bytes()
        self.assert_refused(pool.call(*POST.split(), [bytes(MIB)] * 64), 422, "bad_witness")
        self.assertLess(peak_bytes() - before, 24 * MIB)
        self.assert_unharmed()

    def test_a_full_disk(self) -> None:
        data = self.folder / "data"
        data.mkdir()
        small_disk = f'mount -t tmpfs -o size=40m none {data} && exec "$@"'
        pool = self.start_with_a_job(wrapper=("unshare", "-rm", "sh", "-c", small_disk, "sh"))
        for body in (bytes(10 * MIB), [bytes(MIB)] * 50):
            self.assert_refused(pool.call(*POST.split(), body), 507, "disk_full", "disk is full")

        ballast = Path(f"/proc/{pool.process.pid}/root{data}/ballast")
        with pool.begin(POST, "Content-Length: 300") as under_way:
            until(lambda: len(pool.files()) > len(self.files))
            with self.assertRaises(OSError) as full:
                ballast.write_bytes(bytes(41 * MIB))
            self.assertEqual(full.exception.errno, errno.ENOSPC)
            under_way.sendall(CUBIC.witness)
            self.assert_refused(Reply.of_socket(under_way), 507, "disk_full", "disk is full")
        self.assert_refused(pool.call(*POST.split(), CUBIC.witness), 507, "disk_full")
        self.assertEqual(pool.get(f"/v1/jobs/{self.job}")["state"], "queued")
        self.assertIn("disk is full", pool.log)
        ballast.unlink()
        self.assert_unharmed()

    def test_the_limit_on_open_files(self) -> None:
        pool = self.start_with_a_job(wrapper=("prlimit", "--nofile=200"))
        with contextlib.ExitStack() as held:
            for port in (pool.port, pool.stratum_port):
                for _ in range(250):
                    held.enter_context(pool.connect(port))
            self.assertTrue(self.is_served(pool))

        with contextlib.ExitStack() as held:
            until(lambda: self.is_served(pool))
            waiting: list[socket.socket] = []
            while not (answered := select.select(waiting, [], [], 0.01)[0]):
                self.assertLess(len(waiting), 200)
                waiting.append(held.enter_context(pool.begin(f"GET /v1/jobs/{self.job}?wait=3600")))
            refusal = Reply.of_socket(answered[0])
            self.assert_refused(refusal, 503, "busy", "open files")
            self.assertEqual(refusal.headers["Retry-After"], "1")
            self.assertEqual(pool.get("/healthz"), {"status": "ok"})
            until(lambda: self.is_served(pool))  # a rig, while the clients still wait
        until(lambda: re.search(rb"(?m)_http_connections 1$", pool.call("GET", "/metrics").body))
        self.assert_unharmed()

    @staticmethod
    def is_served(pool: Pool) -> bool:
        with contextlib.suppress(ConnectionError):
            return pool.call("GET", f"/v1/keys/{CUBIC.sha256}", token=WORKER_TOKEN).body == CUBIC.key
        return False


if __name__ == "__main__":
    unittest.main()
