"""Registering, listing, downloading and deleting circuits."""

import hashlib
import json
import unittest

from harness import CUBIC, JSON, SILENT, TOKENS, WORKER_TOKEN, Case, Reply


class Circuits(Case):
    def setUp(self) -> None:
        super().setUp()
        self.pool = self.start_pool(*TOKENS)

    def refer(self, name: str, **members: object) -> Reply:
        return self.pool.call("PUT", f"/v1/circuits/{name}", json.dumps(members).encode(), JSON)

    def download(self, **headers: str) -> Reply:
        return self.pool.call("GET", f"/v1/keys/{CUBIC.sha256}", headers=headers, token=WORKER_TOKEN)

    def test_a_circuit_from_upload_to_deletion(self) -> None:
        pool = self.pool
        made = pool.register()
        self.assertEqual(made.status, 201)
        self.assertEqual(made.json["verification_key"], CUBIC.vkey)
        figures = [made.json[name] for name in ("sha256", "key_bytes", "wires", "public_signals")]
        self.assertEqual(figures, [CUBIC.sha256, len(CUBIC.key), 7, 3])
        self.assertEqual(pool.register().status, 200)
        self.assert_refused(pool.register(SILENT, "cubic"), 409, "conflict", "another key")

        self.assert_refused(self.refer("silent", sha256=SILENT.sha256), 404, "unknown_key")
        self.assertEqual(self.refer("alias", sha256=CUBIC.sha256.upper()).status, 201)
        self.assertEqual(len(pool.files()), 1)

        job = pool.submit()
        self.assert_refused(pool.call("DELETE", "/v1/circuits/cubic"), 409, "conflict", "unfinished jobs")
        pool.call("POST", f"/v1/jobs/{job}/cancel")
        self.assertEqual(pool.call("DELETE", "/v1/circuits/cubic").status, 204)
        self.assert_refused(pool.call("GET", "/v1/circuits/cubic"), 404, "not_found")
        self.assertEqual(self.download().body, CUBIC.key)
        self.assertEqual(pool.call("DELETE", "/v1/circuits/alias").status, 204)
        self.assert_refused(self.download(), 404, "unknown_key")
        self.assertEqual(pool.files(), [])

    def test_lists_come_in_pages(self) -> None:
        self.pool.register(CUBIC, "z")
        self.pool.register(SILENT, "a00")
        for index in range(1, 70):
            self.refer(f"a{index:02}", sha256=SILENT.sha256)
        first = self.pool.get("/v1/circuits?limit=66")
        rest = self.pool.get(f"/v1/circuits?after={first['next']}")
        names = [circuit["name"] for circuit in first["circuits"] + rest["circuits"]]
        self.assertEqual((names, rest["next"]), ([f"a{index:02}" for index in range(70)] + ["z"], None))
        self.assert_refused(self.pool.call("GET", "/v1/circuits?after=%ff"), 400, "bad_request", "after")
        found = self.pool.get(f"/v1/circuits?sha256={CUBIC.sha256}")["circuits"]
        self.assertEqual([circuit["name"] for circuit in found], ["z"])

    def test_wrong_keys_leave_nothing(self) -> None:
        def put(key: bytes, sha256: str = "", name: str = "c") -> Reply:
            sha256 = sha256 or hashlib.sha256(key).hexdigest()
            return self.pool.call("PUT", f"/v1/circuits/{name}?sha256={sha256}", key)

        self.assert_refused(put(CUBIC.key, SILENT.sha256), 422, "wrong_hash", CUBIC.sha256)
        self.assert_refused(put(CUBIC.key[:2000]), 422, "bad_key", "cut short")
        self.assert_refused(put(CUBIC.witness), 422, "bad_key", "the key: ")
        self.assertNotIn(str(self.folder).encode(), put(CUBIC.witness).body)
        self.assert_refused(put(b""), 400, "bad_request", "no body")
        self.assert_refused(put(CUBIC.key, "abc"), 400, "bad_request", "64 hex digits")
        for name in (".hidden", "a%20b", "%ff%1b", "x" * 65, "x" * 500):
            self.assert_refused(put(CUBIC.key, name=name), 400, "bad_request", "the name is")
        self.assert_refused(self.pool.call("PUT", "/v1/circuits/c", CUBIC.key), 400, "bad_request", "sha256")
        self.assert_refused(self.refer("c", sha256=CUBIC.sha256, uri="x"), 400, "bad_request", "only sha256")
        self.assert_refused(self.refer("c", sha256=5), 400, "bad_request", "64 hex digits")
        self.assert_refused(self.pool.call("PUT", "/v1/circuits/c", b"{", JSON), 400, "bad_request", "JSON")
        self.assertEqual((self.pool.files(), self.pool.get("/v1/circuits")["circuits"]), ([], []))

    def test_ranges(self) -> None:
        self.pool.register()
        size = len(CUBIC.key)
        for asked, first, end in (("10-19", 10, 20), ("4000-", 4000, size), ("-5", size - 5, size),
                                  ("1-99999999999999999999999", 1, size)):  # fmt: skip
            reply = self.download(Range=f"bytes={asked}")
            self.assertEqual((reply.status, reply.body), (206, CUBIC.key[first:end]))
            self.assertEqual(reply.headers["Content-Range"], f"bytes {first}-{end - 1}/{size}")
        for ignored in ("bytes=5-2", "bytes=0-1,4-5", "bytes=-", "lines=1-2"):
            reply = self.download(Range=ignored)
            self.assertEqual((reply.status, reply.body), (200, CUBIC.key))
        self.assert_refused(self.download(Range=f"bytes={size}-"), 416, "bad_range")

    def test_a_key_by_url_is_checked_and_its_url_kept_secret(self) -> None:
        site = self.start_site(lambda path: (200, CUBIC.key) if "SIGNED" in path else (403, b"expired"))
        url = f"{site.url}/bucket/key?signature=SIGNED1"
        key_file = (CUBIC.folder / "circuit.zkey").as_uri()
        replies = [
            self.refer("cubic", sha256=SILENT.sha256, url=url),
            self.refer("cubic", sha256=CUBIC.sha256, url=f"{site.url}/old"),
            self.refer("cubic", sha256=CUBIC.sha256, url=key_file),
            self.refer("cubic", sha256=CUBIC.sha256, url=url + "\r\nX: y"),
            self.refer("cubic", sha256=CUBIC.sha256, url=url.replace("//", "//user:SIGNED@")),
        ]
        self.assert_refused(replies[0], 422, "wrong_hash")
        self.assertNotIn(CUBIC.sha256.encode(), replies[0].body)
        self.assert_refused(replies[1], 422, "key_unreachable", "403")
        self.assert_refused(replies[2], 400, "bad_request", "http://")
        self.assert_refused(replies[3], 400, "bad_request", "printable")
        self.assertEqual(replies[4].json["verification_key"], CUBIC.vkey)
        self.assertEqual(replies[4].json["key_origin"], site.url)
        self.assertEqual(self.pool.files(), [])

        self.assert_refused(self.refer("cubic", sha256=CUBIC.sha256, url=site.url), 422, "key_unreachable")
        self.assertEqual(self.refer("alias", sha256=CUBIC.sha256).status, 201)
        replies.append(self.refer("cubic", sha256=CUBIC.sha256, url=url + "2"))
        replies.append(self.refer("cubic", sha256=CUBIC.sha256))
        self.assertEqual([reply.status for reply in replies[-2:]], [200, 200])
        redirect = self.download()
        self.assertEqual((redirect.status, redirect.headers["Location"]), (307, url + "2"))

        job = self.pool.submit()
        self.assertTrue(self.start_worker(self.pool).prove())
        replies += [self.pool.call("GET", path) for path in ("/v1/circuits", f"/v1/jobs/{job}", "/metrics")]
        self.assertNotIn("SIGNED", self.pool.log + "".join(reply.body.decode() for reply in replies))


if __name__ == "__main__":
    unittest.main()
