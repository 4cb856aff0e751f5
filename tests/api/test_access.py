"""Tokens, the guard of a pool that has none, and the settings that hold secrets."""

import re
import unittest

from description import OPERATIONS
from harness import CLIENT_TOKEN, CUBIC, TOKENS, WORKER_TOKEN, Case, make_certificate, zkrig

CALLS = [(each.method, re.sub(r"\{\w+\}", "cubic", each.path), each.roles) for each in OPERATIONS]


class Access(Case):
    def test_each_route_takes_only_an_exact_token(self) -> None:
        pool = self.start_pool(*TOKENS)
        pool.register()
        for method, path, roles in CALLS:
            anonymous = pool.call(method, path, token=None)
            if not roles:
                self.assertEqual(anonymous.status, 200)
                continue
            self.assert_refused(anonymous, 401, "no_token", "Authorization")
            self.assertEqual(anonymous.headers["WWW-Authenticate"], "Bearer")
            right = WORKER_TOKEN if "worker" in roles else CLIENT_TOKEN
            for wrong in (right[:-1], right + "x", right.upper(), right * 50):
                self.assert_refused(pool.call(method, path, token=wrong), 403, "wrong_token")
        self.assertEqual(pool.get("/v1/circuits/cubic")["sha256"], CUBIC.sha256)
        # A client that sends all of its body before it reads must still be told.
        self.assert_refused(pool.call("POST", "/v1/jobs", bytes(20 << 20), token="x"), 403, "wrong_token")
        self.assert_refused(pool.call("GET", "/v2/jobs"), 404, "not_found", "/v1")
        self.assertEqual(pool.call("PATCH", "/v1/jobs").headers["Allow"], "POST, GET")
        self.assertEqual(pool.call("HEAD", "/healthz").status, 200)
        self.assertNotIn("-secret", pool.log + pool.printed)

    def test_a_pool_without_tokens_is_not_for_web_pages(self) -> None:
        pool = self.start_pool()
        pool.register()
        for foreign in (
            {"Origin": "https://shop.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
            {"Host": "127.0.0.1.rebound.example"},
            {"Host": f"0.0.0.0:{pool.port}"},
        ):
            for method, path, roles in CALLS:
                if roles:
                    self.assert_refused(pool.call(method, path, None, foreign, None), 403, "cross_origin")
        for own in (
            {"Origin": pool.url, "Sec-Fetch-Site": "same-origin"},
            {"Host": "LOCALHOST:8080", "Sec-Fetch-Site": "none"},
            {"Host": "[::1]:8080"},
        ):
            self.assertEqual(pool.call("GET", "/v1/circuits/cubic", None, own, None).status, 200)

    def test_dry_run_shows_no_secret_and_reads_back(self) -> None:
        config = self.folder / "pool.yaml"
        config.write_text("data: d\nworker-token: HIDDEN1\nstore: postgresql://u:HIDDEN2@db.example/zk\n")
        submit = ("--pool", "https://pool.example", "--priority", "-3", "--tls-fingerprint", "ab" * 32)
        for command, flags, line in (("pool", (), "client-token is set"), ("submit", submit, "priority: -3")):
            status, out, log = zkrig(
                command,
                "-c",
                config,
                "--dry-run",
                *flags,
                ZKRIG_CLIENT_TOKEN="HIDDEN3",
                ZKRIG_TOKEN="HIDDEN4",
            )
            self.assertEqual(status, 0, log)
            self.assertIn(line, out)
            self.assertNotIn("HIDDEN", out + log)
            (self.folder / "again.yaml").write_text(out)
            self.assertEqual(zkrig(command, "-c", self.folder / "again.yaml", "--dry-run")[::2], (0, ""))

    def test_wrong_settings(self) -> None:
        certificate, _ = make_certificate(self.folder)
        _, other_key = make_certificate(self.folder, "other")
        for flags, words in (
            (("--client-token", "HIDDEN"), "add --worker-token"),
            (("--client-token", "HIDDEN", "--worker-token", "HIDDEN"), "are the same"),
            (("--client-token", "HIDDEN TOO"), "byte 7 of the token"),
            (("--client-token", "one", "HIDDEN"), "after --client-token"),
            (("--tls-cert", certificate), "add --tls-key"),
            (("--tls-cert", certificate, "--tls-key", other_key), "not the certificate's"),
            (("--tls-cert", certificate, "--tls-key", certificate), "no private key"),
            (("--tls-cert", certificate, "--no-tls"), "cannot be used with"),
        ):
            status, _, log = zkrig("pool", "--data", self.folder / "data", "--listen", "0", *flags)
            self.assertEqual(status, 2, log)
            self.assertIn(words, log)
            self.assertNotIn("HIDDEN", log)


if __name__ == "__main__":
    unittest.main()
