"""Backing up the released pool while it runs, as before an upgrade. scripts/check-upgrade runs this."""

import os
import shutil
import unittest

from harness import CUBIC, PROGRAM, Case, Pool, zkrig
from support.postgres import Postgres

RELEASE = os.environ["ZKRIG_TEST_RELEASE"]


def ledger(pool):
    """The columns that the release has."""
    return [line.split(",")[:7] for line in pool.call("GET", "/v1/ledger.csv").body.decode().splitlines()]


class BackupOfRelease(Case):
    def postgres(self):
        server = Postgres()
        self.addCleanup(server.remove)
        return ("--store", server.url)

    def succeed(self, *arguments):
        status, _, log = zkrig(*arguments)
        self.assertEqual(status, 0, log)

    def assert_comes_back(self, source, target):
        old = self.start_pool(*source, "--lease-seconds", "2", program=RELEASE)
        old.register()
        worker = self.start_worker(old)
        done = old.submit()
        worker.prove()
        old.await_end(done)
        running = old.submit()
        worker.lease()
        jobs = [done, running, old.submit()]
        backup, names = self.folder / "backup", sorted(old.data.iterdir())
        self.succeed("backup", "--data", old.data, *source, backup)
        for data in (old.data, self.folder / "mistyped") if source else (old.data,):
            status, _, log = zkrig("token", "add", "early", "--role", "admin", "--data", data, *source)
            self.assertEqual((status, "start it with this zkrig first" in log), (2, True), log)
        self.assertEqual(sorted(old.data.iterdir()), names)
        old.restart()  # which it would refuse, had its schema changed

        self.succeed("restore", backup, "--data", self.folder / "new/data", *target)
        copy = shutil.copytree(backup, self.folder / "old/data")  # the way back, as in docs/backup.md
        for name in ("zkrig-backup.txt", "SHA256SUMS"):
            (copy / name).unlink()
        for name, flags, program in (("new", target, PROGRAM), ("old", (), RELEASE)):
            pool = Pool(self.folder / name, [*flags, "--lease-seconds", "1"], program=program)
            self.addCleanup(pool.stop)
            self.assertEqual(ledger(pool), ledger(old))
            self.start_rig(pool, name)
            for job in (*jobs, pool.submit()):
                self.assertEqual(pool.await_end(job).get("public"), CUBIC.public)
            self.assertEqual(len(ledger(pool)), 5)

    def test_from_sqlite_into_postgresql(self):
        self.assert_comes_back((), self.postgres())

    def test_from_postgresql_into_sqlite(self):
        self.assert_comes_back(self.postgres(), ())


if __name__ == "__main__":
    unittest.main()
