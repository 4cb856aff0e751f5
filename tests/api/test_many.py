"""Many jobs in one request, and one request that follows them."""

import http.client
import json
import time
import unittest

from harness import CUBIC, JSON, SILENT, TOKENS, WASM, WORKER_TOKEN, Case

FORM = {"Content-Type": "multipart/form-data; boundary=cut-here"}


def form(*parts):
    """Of (name, bytes) or (name, bytes, type)."""
    body = b""
    for name, data, *kind in parts:
        head = f'--cut-here\r\nContent-Disposition: form-data; name="{name}"\r\n'
        body += (
            (head + "".join(f"Content-Type: {each}\r\n" for each in kind) + "\r\n").encode() + data + b"\r\n"
        )
    return body + b"--cut-here--\r\n"


def witnesses(count):
    return [(f"job{i}", CUBIC.witness) for i in range(count)]


def outcomes(reply):
    return [
        (each["name"], each["job"]["kind"] if "job" in each else each["error"]["code"])
        for each in reply.json["results"]
    ]


class Many(Case):
    def batch(self, pool, body, **headers):
        return pool.call("POST", "/v1/batches?circuit=cubic", body, {**FORM, **headers})

    def follow(self, pool, ids, query=""):
        body = json.dumps({"ids": ids}).encode()
        connection = pool.begin(f"POST /v1/follow{query}", f"Content-Length: {len(body)}")
        self.addCleanup(connection.close)
        connection.sendall(body)
        response = http.client.HTTPResponse(connection)
        response.begin()
        self.addCleanup(response.close)
        self.assertEqual((response.status, response.headers["Content-Type"]), (200, "application/x-ndjson"))
        return response

    def test_a_thousand_jobs_take_two_requests(self):
        pool = self.start_pool(*TOKENS)
        pool.register()
        reply = self.batch(pool, form(*witnesses(1000)))
        self.assertEqual(outcomes(reply), [(name, "witness") for name, _ in witnesses(1000)])
        ids = [each["job"]["id"] for each in reply.json["results"]]
        lines = self.follow(pool, ids + ids[:5])
        worker = self.start_worker(pool)
        for _ in range(5):
            worker.prove()
        for job in ids[5:]:
            pool.call("POST", f"/v1/jobs/{job}/cancel")
        ended = [json.loads(line) for line in lines.read().splitlines()]
        self.assertCountEqual([job["id"] for job in ended], ids)
        self.assertEqual([job["public"] for job in ended if job["state"] == "done"], [CUBIC.public] * 5)

    def test_a_bad_part_harms_no_other_and_a_repeat_adds_nothing(self):
        pool = self.start_managed_pool()
        acme = pool.acting_with(pool.add_token("acme", "client", max_jobs=3))
        acme.register()
        acme.put_generator(WASM.read_bytes())
        body = form(
            ("plain", CUBIC.witness),
            ("empty", b""),
            ("other circuit", SILENT.witness),
            ("input", b"\xef\xbb\xbf" + CUBIC.input, "application/json; charset=utf-8"),
            ("misspelt", b'{"slop": 1, "x": 3}', "application/json"),
            ("typed", CUBIC.witness, "application/octet-stream"),
            ("surplus", CUBIC.witness),
        )
        first, again = (self.batch(acme, body, **{"Idempotency-Key": "order"}) for _ in range(2))
        kinds = ["witness", "bad_witness", "bad_witness", "input", "bad_witness", "witness", "over_quota"]
        self.assertEqual([kind for _, kind in outcomes(first)], kinds)
        ids = [[each.get("job", {}).get("id") for each in reply.json["results"]] for reply in (first, again)]
        self.assertEqual(ids[0], ids[1])
        alone = acme.call("POST", "/v1/jobs?circuit=cubic", CUBIC.witness, {"Idempotency-Key": "order/plain"})
        self.assertEqual(alone.json["id"], ids[0][0])
        self.assertEqual(len(pool.files()), 2 + 3)

    def test_a_malformed_batch_queues_nothing(self):
        pool = self.start_pool()
        pool.register()
        good = form(*witnesses(40))
        for body, words in (
            (good[:-100], "malformed"),
            (good[:-4], "malformed"),
            (b"not a form", "malformed"),
            (form(), "malformed"),
            (form(*witnesses(40), ("job7", CUBIC.witness)), '"job7"'),
            (form(*witnesses(40), ("x" * 65, CUBIC.witness)), "part 41"),
        ):
            self.assert_refused(self.batch(pool, body), 400, "bad_request", words)
        self.assert_refused(self.batch(pool, form(*witnesses(1001))), 413, "too_large", "1000")
        self.assert_refused(self.batch(pool, good, **JSON), 400, "bad_request", "multipart")
        self.assert_refused(
            self.batch(pool, good, **{"Content-Type": "multipart/form-data"}), 400, "bad_request"
        )
        self.assertEqual((pool.get("/v1/jobs")["jobs"], len(pool.files())), ([], 1))

    def test_parts_are_whole_wherever_the_pieces_are_cut(self):
        pool = self.start_pool()
        pool.register()
        parts = [
            (f"{'n' * (i % 60)}{i}", CUBIC.input + b" " * (i * 37 % 900), "application/json")
            for i in range(400)
        ]
        self.assertEqual(outcomes(self.batch(pool, form(*parts))), [(part[0], "input") for part in parts])

    def test_lines_come_as_jobs_end_however_long_that_takes(self):
        pool = self.start_pool("--stall-seconds", "1")
        pool.register()
        first, second, third = (pool.submit() for _ in range(3))
        lines = self.follow(pool, [third, second, "nonsense", first])
        self.assertEqual(json.loads(lines.readline())["error"]["code"], "not_found")
        time.sleep(2.2)
        self.assertTrue(self.start_worker(pool, token=WORKER_TOKEN).prove())
        self.assertEqual(json.loads(lines.readline())["id"], first)
        pool.call("DELETE", f"/v1/jobs/{third}")
        self.assertEqual(json.loads(lines.readline())["id"], third)
        (unfinished,) = self.follow(pool, [second], "?wait=0.1").read().splitlines()
        self.assertEqual(json.loads(unfinished)["finished_at"], None)
        pool.stop()
        self.assertRaises((http.client.IncompleteRead, ConnectionError), lines.read)

    def test_what_cannot_be_followed(self):
        pool = self.start_pool()
        for body in (
            {},
            {"ids": []},
            {"ids": [1]},
            {"ids": "a"},
            {"ids": ["a"], "wait": 1},
            {"ids": ["a"] * 10001},
            [],
        ):
            self.assert_refused(
                pool.call("POST", "/v1/follow", json.dumps(body).encode(), JSON), 400, "bad_request"
            )


if __name__ == "__main__":
    unittest.main()
