"""zkrig token add, list and revoke."""

import contextlib
import sqlite3
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import CLIENT_TOKEN, PROGRAM, TOKENS, Case, environment, until, zkrig
from support.postgres import Postgres

BUILT_IN = {"client-token": ["client", "default"], "worker-token": ["worker", "default"]}


class Tokens(Case):
    def setUp(self):
        super().setUp()
        self.data = self.folder / "data"
        self.store = ()

    def token(self, *arguments):
        status, printed, log = zkrig("token", *arguments, "--data", self.data, *self.store)
        self.assertEqual(status, 0, log)
        self.assertNotIn("zk_", log)
        return printed

    def add(self, name, role, *flags):
        printed = self.token("add", name, "--role", role, *flags)
        self.assertRegex(printed, r"\Azk_[0-9a-f]{64}\n\Z")
        return printed.strip()

    def listed(self):
        return {name: rest for name, *rest, _ in map(str.split, self.token("list").splitlines()[1:])}

    def assert_fails(self, status, words, *arguments):
        found, printed, log = zkrig("token", *arguments)
        self.assertEqual((found, printed, words in log), (status, "", True), log)

    def assert_work_beside_the_pool(self):
        early = self.add("grafana", "monitor")
        pool = self.start_pool(*TOKENS, *self.store)
        self.assertEqual(pool.call("GET", "/metrics", token=early).status, 200)

        terms = ("--max-jobs", "0", "--max-bytes", "3M", "--may-fetch", "--owners", "alice, bob")
        old = self.add("acme", "client", *terms)
        new = self.add("acme-2", "client", "--principal", "acme", "--may-fetch=false")
        expected = {"max_jobs": 0, "max_bytes": 3 << 20, "may_fetch": False, "owners": ["alice", "bob"]}
        for secret in (old, new):
            client = pool.call("GET", "/v1/clients/acme", token=secret).json
            self.assertEqual({name: client[name] for name in expected}, expected)

        for name, secret in (("acme", old), ("client-token", CLIENT_TOKEN)):
            self.assertEqual(self.token("revoke", name), "")
            until(lambda secret=secret: pool.call("GET", "/v1/circuits", token=secret).status == 403)
        self.assertEqual(pool.call("GET", "/v1/circuits", token=new).status, 200)
        self.assertEqual(
            self.listed(),
            {
                "acme-2": ["client", "acme"],
                "grafana": ["monitor", "grafana"],
                "worker-token": ["worker", "default"],
            },
        )

    def test_on_sqlite(self):
        self.assert_work_beside_the_pool()

    def test_on_postgresql(self):
        server = Postgres()
        self.addCleanup(server.remove)
        self.store = ("--store", server.url)
        self.assert_work_beside_the_pool()
        self.assert_fails(2, "give the --store", "add", "x", "--role", "admin", "--data", self.data)
        self.assertFalse((self.data / "pool.sqlite").exists())

    def test_several_at_once_on_a_new_folder(self):
        roles = ("client", "worker", "monitor", "admin")
        with ThreadPoolExecutor() as threads:
            self.assertEqual(len(set(threads.map(self.add, roles, roles))), 4)
        self.assertEqual(self.listed(), BUILT_IN | {role: [role, role] for role in roles})

    def test_the_pools_config_file_says_where(self):
        self.add("root", "admin")
        config = self.folder / "pool.yaml"
        config.write_text(f"data: {self.data}\nlisten: 127.0.0.1:3333\n")
        self.assertRegex(zkrig("token", "list", "-c", config)[1], r"\nroot +admin +root +\d{4}-.*Z\n")

    def test_add_says_when_it_makes_a_pool(self):
        logs = [zkrig("token", "add", name, "--role", "admin", "--data", self.data)[2] for name in "ab"]
        self.assertEqual(["a new one has been made" in log for log in logs], [True, False])

    def test_a_mistake_makes_no_pool(self):
        for words, *arguments in (
            ("there is no pool in", "list"),
            ("there is no pool in", "revoke", "x"),
            ("expected zkrig token add NAME",),
            ("expected zkrig token add NAME", "remove", "x"),
            ("expected zkrig token add NAME", "add", "--role", "admin"),
            ("expected zkrig token add NAME", "list", "x"),
            ("needs a role", "add", "x"),
            ("expected one of client, worker", "add", "x", "--role", "boss"),
            ("the token's name", "add", "a/b", "--role", "client"),
            ("--principal", "add", "x", "--role", "client", "--principal", "a b"),
            ("--owners", "add", "x", "--role", "client", "--owners", "a,b/c"),
            ("expected at most", "add", "x", "--role", "client", "--max-bytes", "9000T"),
            ("only for the role client", "add", "x", "--role", "worker", "--max-jobs", "1"),
            ("only for token add", "revoke", "x", "--role", "worker"),
        ):
            self.assert_fails(2, words, *arguments, "--data", self.data)
        self.assert_fails(2, "give --data DIR", "list")
        self.assertFalse(self.data.exists())

    def test_names_that_are_taken_or_unknown(self):
        self.add("x", "client")
        for name in ("x", "client-token"):
            self.assert_fails(1, "is taken", "add", name, "--role", "admin", "--data", self.data)
        self.assert_fails(1, "no token has that name", "revoke", "y", "--data", self.data)
        self.assertEqual(self.listed(), BUILT_IN | {"x": ["client", "x"]})

    def test_one_that_cannot_be_shown_is_revoked(self):
        command = [PROGRAM, "token", "add", "x", "--role", "admin", "--data", self.data]
        with Path("/dev/full").open("w") as full:
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=environment())
        self.assertEqual((done.returncode, "has been revoked" in done.stderr), (1, True), done.stderr)
        self.assertEqual(self.listed(), BUILT_IN)

    def test_an_older_schema_is_left_alone(self):
        self.add("x", "client")
        with contextlib.closing(sqlite3.connect(self.data / "pool.sqlite", isolation_level=None)) as database:
            database.execute("UPDATE zkrig_pool SET version = 1")
        for action in (("add", "y", "--role", "admin"), ("list",), ("revoke", "x")):
            self.assert_fails(2, "start it with this zkrig first", *action, "--data", self.data)


if __name__ == "__main__":
    unittest.main()
