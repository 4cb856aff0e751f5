"""zkrig backup and zkrig restore, from and into both stores."""

import contextlib
import csv
import hashlib
import itertools
import os
import shutil
import signal
import sqlite3
import subprocess
import threading
import unittest
from collections import Counter

from harness import (
    CLIENT_TOKEN,
    CUBIC,
    GRAPH,
    JSON,
    PATIENCE,
    PROGRAM,
    TOKENS,
    WORKER_TOKEN,
    Case,
    Pool,
    until,
    zkrig,
)
from support.postgres import PgBouncer, Postgres

DATABASES = (f"pool{number}" for number in itertools.count())
server: Postgres


def setUpModule():
    global server
    server = Postgres()
    unittest.addModuleCleanup(server.remove)


def postgres():
    """The flags for a new database."""
    name = next(DATABASES)
    server.ask(f"CREATE DATABASE {name}")
    return ("--store", server.url.replace("/postgres?", f"/{name}?"))


def ask(store, sql):
    command = ["psql", "--no-psqlrc", "--tuples-only", "--no-align", store[1], "--command", sql]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def database_of(folder):
    return contextlib.closing(sqlite3.connect(folder / "pool.sqlite", isolation_level=None))


def dump(folder):
    """Every table but the one with the pool's id."""
    with database_of(folder) as database:
        names = database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'zkrig_pool'"
        )
        return {name: Counter(database.execute(f"SELECT * FROM {name}")) for (name,) in names.fetchall()}


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def ledger(pool):
    return pool.call("GET", "/v1/ledger.csv").body.decode()


def entries(pool):
    return list(csv.DictReader(ledger(pool).splitlines()))


class Backups(Case):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "backup"
        self.places = (self.folder / f"place{number}" for number in itertools.count())

    def succeed(self, *arguments):
        status, printed, log = zkrig(*arguments)
        self.assertEqual((status, printed), (0, ""), log)
        return log

    def assert_fails(self, status, words, *arguments):
        """And leaves no file or folder."""
        before = set(self.folder.rglob("*"))
        found, _, log = zkrig(*arguments)
        self.assertEqual((found, words in log), (status, True), log)
        self.assertEqual(set(self.folder.rglob("*")), before)

    def restore(self, *store):
        """Gives the data folder."""
        data = next(self.places) / "data"
        self.succeed("restore", self.out, "--data", data, *store)
        return data

    def start_restored(self, *flags, store=()):
        pool = Pool(self.restore(*store).parent, [*flags, *store])
        self.addCleanup(pool.stop)
        return pool

    def back_up_small_pool(self):
        pool = self.start_pool()
        pool.register()
        job = pool.submit()
        self.succeed("backup", "--data", pool.data, self.out)
        return pool, job


class UnderLoad(Backups):
    @contextlib.contextmanager
    def submitting(self, pool):
        """Gives the ids that have been acknowledged so far."""
        jobs, done = [], threading.Event()

        def submit():
            while not done.wait(0.005):
                jobs.append(pool.submit())

        threads = [threading.Thread(target=submit) for _ in range(3)]
        for thread in threads:
            thread.start()
        try:
            yield jobs
            self.assertTrue(all(thread.is_alive() for thread in threads), "a request failed")
        finally:
            done.set()
            for thread in threads:
                thread.join()

    def assert_restores_whole(self, store):
        live = self.start_pool(*TOKENS, *store)
        live.register()
        live.put_generator(GRAPH.read_bytes())
        holder = self.start_worker(live, "holder")
        held = live.submit()
        holder.lease()
        rigs = [self.start_rig(live, name, "-p", WORKER_TOKEN)[0] for name in ("one", "two")]
        with self.submitting(live) as jobs:
            until(lambda: ledger(live).count("\n") > 20)
            due = [held, *jobs, live.call("POST", "/v1/jobs?circuit=cubic", CUBIC.input, JSON).json["id"]]
            credited = ledger(live)
            self.succeed("backup", "--data", live.data, *store, self.out)
        for rig in rigs:
            rig.terminate()

        for target in ((), postgres()):
            pool = self.start_restored(*TOKENS, store=target)
            self.assertEqual(pool.get(f"/v1/jobs/{held}")["state"], "queued")
            self.assertTrue(ledger(pool).startswith(credited) and ledger(live).startswith(ledger(pool)))
            self.assert_books_agree(pool)
            # A later entry may share the millisecond of the last one here, so the period ends before that.
            period = f"/v1/totals?to={max(row['time'] for row in entries(pool))}"
            self.assertEqual(pool.get(period), live.get(period))

            self.start_rig(pool, pool.folder.name, "-p", WORKER_TOKEN)
            for job in (*due, pool.submit()):
                self.assertEqual(pool.await_end(job)["state"], "done")
            until(lambda p=pool: not any(p.get(f"/v1/jobs?state={s}")["jobs"] for s in ("queued", "running")))
            self.assert_books_agree(pool)
            self.assertNotRegex(pool.log, "set aside|no good copy")

    def assert_books_agree(self, pool):
        rows = entries(pool)
        accounts = {account["name"]: account["jobs"] for account in pool.get("/v1/accounts")["accounts"]}
        self.assertEqual(Counter(accounts), Counter(row["worker"] for row in rows))
        (total,) = pool.get("/v1/totals")["totals"]
        self.assertEqual((total["jobs"], total["work"]), (len(rows), sum(int(row["work"]) for row in rows)))

    def test_from_sqlite(self):
        self.assert_restores_whole(())

    def test_from_postgresql(self):
        self.assert_restores_whole(postgres())


class Contents(Backups):
    def test_rows_and_counters_come_back_from_postgresql_as_they_were(self):
        pool = self.start_pool()
        pool.register()
        jobs = [pool.submit() for _ in range(3)]
        self.start_worker(pool, "\\N\t'é\"").prove()
        pool.await_end(jobs[0])
        for job in jobs[1:]:
            pool.call("POST", f"/v1/jobs/{job}/cancel")
        pool.stop()
        with database_of(pool.data) as database:
            database.execute(
                "UPDATE jobs SET reason = ?, cause = '' WHERE id = ?", ["\\N\t\\.\r\n\\", jobs[1]]
            )
            database.execute("DELETE FROM jobs WHERE id = ?", [jobs[2]])
            database.execute("UPDATE ledger SET amount = ?", [-(2**63)])
            database.execute("UPDATE sqlite_sequence SET seq = seq + ?", [2**40])
        self.succeed("backup", "--data", pool.data, self.out)

        store = postgres()
        ask(store, "CREATE TABLE invoices AS SELECT 1 AS number")
        data = self.restore(*store)
        self.assertFalse(list(data.glob("pool.sqlite*")))
        self.out = self.folder / "second"
        self.succeed("backup", "--data", data, *store, self.out)
        self.assertEqual(dump(self.restore()), dump(pool.data))
        self.assertEqual(
            ask(store, "SELECT nextval(pg_get_serial_sequence('jobs', 'serial'))"), str(2**40 + 4)
        )

    def test_tokens_and_their_revocation_survive(self):
        data = self.folder / "data"
        secrets = {
            name: zkrig("token", "add", name, "--role", "client", "--data", data)[1].strip() for name in "ab"
        }
        for name in ("b", "client-token"):
            self.succeed("token", "revoke", name, "--data", data)
        self.succeed("backup", "--data", data, self.out)
        for store in ((), postgres()):
            pool = self.start_restored(*TOKENS, store=store)
            found = [
                pool.call("GET", "/v1/circuits", token=it).status for it in (*secrets.values(), CLIENT_TOKEN)
            ]
            self.assertEqual(found, [200, 403, 403])

    def test_through_pgbouncer(self):
        _, job = self.back_up_small_pool()
        bouncer = PgBouncer(server, "transaction")
        self.addCleanup(bouncer.remove)
        data = self.restore("--store", bouncer.url)
        self.out = self.folder / "second"
        self.succeed("backup", "--data", data, "--store", bouncer.url, self.out)
        self.assertEqual(self.start_restored().get(f"/v1/jobs/{job}")["state"], "queued")

    def test_the_pools_own_secrets_are_kept_and_all_is_private(self):
        exposed = ("unshare", "-rn")  # so that its 0.0.0.0 is no real interface
        pool = self.start_pool("--listen", "0.0.0.0:0", wrapper=exposed)
        self.addCleanup(os.umask, os.umask(0))
        self.succeed("backup", "--data", pool.data, f"{self.out}/")
        subprocess.run(["sha256sum", "--quiet", "--strict", "-c", "SHA256SUMS"], cwd=self.out, check=True)
        data = self.restore()
        for name in ("client-token", "worker-token", "tls-key.pem", "tls-cert.pem"):
            self.assertEqual((data / name).read_bytes(), (pool.data / name).read_bytes())
        for path in (self.out, data, *self.out.rglob("*"), *data.rglob("*")):
            self.assertEqual(path.stat().st_mode & 0o777, 0o700 if path.is_dir() else 0o600, path)

    def test_a_stopped_pool_is_left_as_it_was(self):
        pool = self.start_pool()
        pool.register()
        job, spent = pool.submit(), pool.submit()
        pool.call("POST", f"/v1/jobs/{spent}/cancel")
        pool.stop()
        (pool.data / "witnesses" / spent).write_bytes(CUBIC.witness)
        (pool.data / f"keys/{CUBIC.sha256}.zkey").write_bytes(b"rot")
        before = contents(pool.data)
        self.assertIn(
            f"{CUBIC.sha256}.zkey is damaged", self.succeed("backup", "--data", pool.data, self.out)
        )
        self.assertEqual(contents(pool.data), before)
        self.assertEqual([path.name for path in (self.out / "witnesses").iterdir()], [job])

    def test_a_job_that_came_later_and_has_no_witness_is_left_out(self):
        pool = self.start_pool()
        pool.register()
        repeat = ("POST", "/v1/jobs?circuit=cubic", CUBIC.witness, {"Idempotency-Key": "order-17"})
        early, late, gone = pool.submit(), pool.submit(), pool.call(*repeat).json["id"]
        pool.stop()
        with database_of(pool.data) as database:
            database.execute("UPDATE jobs SET submitted_at = submitted_at + 3600000 WHERE id != ?", [early])
        for job in (early, gone):
            (pool.data / "witnesses" / job).unlink()
        self.succeed("backup", "--data", pool.data, self.out)
        restored = self.start_restored()
        self.assertEqual({job["id"] for job in restored.get("/v1/jobs")["jobs"]}, {early, late})
        self.assertEqual(restored.call(*repeat).status, 201)


class Refusals(Backups):
    def test_backup_needs_a_pool_and_a_new_name(self):
        pool, _ = self.back_up_small_pool()
        new, empty = self.folder / "new", self.folder / "empty"
        empty.mkdir()
        before = contents(self.out)
        for status, words, *arguments in (
            (2, "there is no pool in", "--data", self.folder / "mistyped", new),
            (2, "there is no pool in", "--data", empty, new),
            (2, "is a backup", "--data", self.out, new),
            (2, "belongs to another database", "--data", pool.data, *postgres(), new),
            (2, "unknown kind", "--data", pool.data, "--store", "mysql://x", new),
            (2, "is there already", "--data", pool.data, self.out),
            (2, "which is a folder", "--data", pool.data, "-"),
            (2, "which is a folder", "--data", pool.data),
            (2, "give --data DIR", new),
            (1, "No such file", "--data", pool.data, new / "inner"),
        ):
            self.assert_fails(status, words, "backup", *arguments)
        self.assertEqual(contents(self.out), before)

    def test_a_forgotten_store(self):
        self.assert_fails(
            2, "give the --store", "backup", "--data", self.start_pool(*postgres()).data, self.out
        )

    def test_a_newer_pool(self):
        pool = self.start_pool()
        with database_of(pool.data) as database:
            database.execute("UPDATE zkrig_pool SET version = 99")
        self.assert_fails(2, "use a newer zkrig", "backup", "--data", pool.data, self.out)

    def test_restore_replaces_nothing(self):
        pool, _ = self.back_up_small_pool()
        store, new = postgres(), self.folder / "new"
        self.restore(*store)
        self.assert_fails(2, "holds a pool", "restore", self.out, "--data", pool.data)
        self.assert_fails(2, "holds a pool", "restore", self.out, "--data", new, *store)
        self.assert_fails(2, "a new or empty folder", "restore", self.out, "--data", self.folder)
        self.assert_fails(2, "is no backup", "restore", pool.data, "--data", new)
        self.assert_fails(2, "is a backup", "pool", "--data", self.out, "--listen", "0")
        self.assert_fails(2, "another database", "pool", "--data", pool.data, *store, "--listen", "0")

        (new / "lost+found").mkdir(parents=True)
        (new / "zkrig-restoring").mkdir()
        self.assert_fails(2, "has not finished", "pool", "--data", new, "--listen", "0")
        (new / "zkrig-restoring").rmdir()
        self.succeed("restore", self.out, "--data", new)

    def test_a_failure_in_the_database_leaves_it_as_it_was(self):
        self.back_up_small_pool()
        store = postgres()
        ask(store, "CREATE TABLE ledger (entry TEXT)")
        self.assert_fails(1, "already exists", "restore", self.out, "--data", self.folder / "new", *store)
        self.assertEqual(ask(store, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "ledger")

    def test_damage_is_named(self):
        _, job = self.back_up_small_pool()
        store, copy, key = postgres(), self.folder / "copy", f"keys/{CUBIC.sha256}.zkey"
        outside = f"{hashlib.sha256(b'').hexdigest()}  keys/../../escaped\n".encode()
        for status, words, name, change in (
            (1, "pool.sqlite has been changed or cut short", "pool.sqlite", lambda data: data[:-4096]),
            (1, f"{key} has been changed", key, lambda data: data[:-1] + b"?"),
            (1, f"witnesses/{job} is missing", f"witnesses/{job}", None),
            (1, "SHA256SUMS is missing", "SHA256SUMS", None),
            (1, "SHA256SUMS has lost lines", "SHA256SUMS", lambda data: data.split(b"\n", 1)[1]),
            (1, "SHA256SUMS has lost lines", "SHA256SUMS", lambda data: b""),
            (1, "is listed twice", "SHA256SUMS", lambda data: data + data),
            (1, "malformed line", "SHA256SUMS", lambda data: outside + data),
            (1, "zkrig-backup.txt is malformed", "zkrig-backup.txt", lambda data: data[:25]),
            (1, "txt has been changed", "zkrig-backup.txt", lambda data: data.replace(b"began ", b"began 1")),
            (2, "use a newer zkrig", "zkrig-backup.txt", lambda data: b"zkrig pool backup 2\n"),
            (2, "not a whole one", "zkrig-backup.txt", None),
        ):
            shutil.copytree(self.out, copy)
            if change:
                (copy / name).write_bytes(change((copy / name).read_bytes()))
            else:
                (copy / name).unlink()
            self.assert_fails(status, words, "restore", copy, "--data", self.folder / "new", *store)
            shutil.rmtree(copy)
        self.restore(*store)

    def test_a_full_disk_leaves_nothing(self):
        pool, _ = self.back_up_small_pool()
        disk = self.folder / "disk"
        disk.mkdir()
        script = f'mount -t tmpfs -o size=128k none {disk} && "$@"; echo $? $(ls -A {disk})'
        for command in (("backup", "--data", pool.data, disk / "out"), ("restore", self.out, "--data", disk)):
            done = subprocess.run(
                ["unshare", "-rm", "sh", "-c", script, "sh", PROGRAM, *command],
                capture_output=True,
                text=True,
            )
            self.assertEqual(done.stdout, "1\n", done.stderr)
            self.assertRegex(done.stderr, "the disk is full|No space left")

    def test_a_signal_leaves_nothing(self):
        pool, _ = self.back_up_small_pool()
        new = self.folder / "new"
        for source, command in (
            (pool.data, ("backup", "--data", pool.data, new)),
            (self.out, ("restore", self.out, "--data", new)),
        ):
            (source / "tls-cert.pem").touch()
            os.truncate(source / "tls-cert.pem", 1 << 32)
            with (self.out / "SHA256SUMS").open("a") as sums:
                sums.write(f"{'0' * 64}  tls-cert.pem\n")
            process, log = self.start_process(PROGRAM, *command)
            until(lambda: list(self.folder.glob("new*")))
            process.send_signal(signal.SIGTERM)
            self.assertEqual(
                (process.wait(PATIENCE), "stopped" in log.read_text()), (1, True), log.read_text()
            )
            self.assertEqual(list(self.folder.glob("new*")), [])


if __name__ == "__main__":
    unittest.main()
