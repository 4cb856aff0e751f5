"""Credit by work, totals for a period, and the roll-up."""

import csv
import datetime
import struct
import time
import unittest
import urllib.parse

from harness import CUBIC, SILENT, Case


def price(circuit):
    """From the key's Groth16 header, which follows two primes of 32 bytes."""
    at = 12
    while (section := struct.unpack_from("<IQ", circuit.key, at))[0] != 2:
        at += 12 + section[1]
    wires, _, rows = struct.unpack_from("<III", circuit.key, at + 12 + 2 * 36)
    return 5 * wires + 2 * rows


def table(reply):
    return list(csv.DictReader(reply.body.decode().splitlines()))


class Credit(Case):
    def setUp(self):
        super().setUp()
        pool = self.pool = self.start_managed_pool()
        self.tokens = {name: pool.add_token(name, "worker") for name in ("ann", "bob")}
        self.clients = {name: pool.acting_with(pool.add_token(name, "client")) for name in ("acme", "zeta")}
        for client in self.clients.values():
            client.register()
            client.register(SILENT)

    def prove(self, owner, client, circuit):
        """Gives the job, in a millisecond of its own."""
        worker = self.start_worker(self.pool, "rig", token=self.tokens[owner], takes_notices=True)
        job = self.clients[client].submit(circuit=circuit)
        self.assertTrue(worker.prove(circuit=circuit))
        worker.ask(
            "jobs.offer", {"memory": 1, "devices": [], "keys": [], "programs": [], "takes_notices": True}
        )
        time.sleep(0.002)
        self.worker = worker
        return self.pool.get(f"/v1/jobs/{job}")

    def totals(self, pool=None, **query):
        rows = (pool or self.pool).get("/v1/totals?" + urllib.parse.urlencode(query))["totals"]
        return {row["name"]: (row["jobs"], row["work"]) for row in rows}

    def test_totals_by_owner_and_client_for_any_period(self):
        cubic, silent = price(CUBIC), price(SILENT)
        self.assertNotEqual(cubic, silent)
        jobs = [
            self.prove("ann", "acme", CUBIC),
            self.prove("bob", "acme", SILENT),
            self.prove("ann", "zeta", SILENT),
        ]
        self.assertEqual([job["work"] for job in jobs], [cubic, silent, silent])
        self.assertEqual(self.totals(), {"ann": (2, cubic + silent), "bob": (1, silent)})
        self.assertEqual(self.totals(by="client"), {"acme": (2, cubic + silent), "zeta": (1, silent)})
        self.assertEqual(self.totals(self.clients["zeta"]), {"zeta": (1, silent)})
        self.assertEqual(self.totals(self.pool.acting_with(self.tokens["bob"])), {"bob": (1, silent)})
        while (credit := self.worker.await_notice("jobs.credit"))["jobs"] < 2:
            continue
        self.assertEqual(credit, {"owner": "ann", "jobs": 2, "work": cubic + silent})

        second, third = (job["finished_at"] for job in jobs[1:])
        self.assertEqual(self.totals(**{"from": second, "to": third}), {"bob": (1, silent)})
        for hours in (5.5, -8):
            zone = datetime.timezone(datetime.timedelta(hours=hours))
            local = datetime.datetime.fromisoformat(second).astimezone(zone).isoformat()
            self.assertEqual(self.totals(to=local), {"ann": (1, cubic)})
            self.assertEqual(self.pool.get(f"/v1/totals?from={local}")["from"], second)
        self.assertEqual(self.totals(to="2020-02-29"), {})
        for wrong in (
            "2021-02-29",
            "01/02/2024",
            "2024-1-2",
            "2024-01-02T03:04:05",
            "2024-01-02T03:04:05.Z",
            "7",
            "",
        ):
            self.assert_refused(
                self.pool.call("GET", f"/v1/totals?from={wrong}"), 400, "bad_request", "2031-05-17"
            )
        self.assert_refused(self.pool.call("GET", f"/v1/totals?from={third}&to={second}"), 400, "bad_request")

        self.assertEqual(
            table(self.pool.call("GET", f"/v1/totals.csv?by=client&from={third}")),
            [{"client": "zeta", "jobs": "1", "work": str(silent), "shares": "0", "share_credit": "0"}],
        )
        self.pool.call("DELETE", f"/v1/jobs/{jobs[0]['id']}")
        row = table(self.pool.call("GET", "/v1/ledger.csv"))[0]
        self.assertEqual(
            [row[name] for name in ("reference", "circuit", "amount", "owner", "client", "work", "entries")],
            [jobs[0]["id"], "cubic", "1", "ann", "acme", str(cubic), "1"],
        )

    def test_two_owners_rigs_of_one_name_have_two_accounts(self):
        self.prove("ann", "acme", CUBIC)
        self.prove("bob", "acme", SILENT)
        first = self.pool.get("/v1/accounts?limit=1")
        second = self.pool.get(f"/v1/accounts?after={first['next']}")
        accounts = [
            (each["owner"], each["name"], each["work"]) for each in first["accounts"] + second["accounts"]
        ]
        self.assertEqual(accounts, [("ann", "rig", price(CUBIC)), ("bob", "rig", price(SILENT))])
        metrics = self.pool.call("GET", "/metrics").body.decode()
        self.assertIn(f'worker_work_total{{worker="rig",owner="bob"}} {price(SILENT)}\n', metrics)

    def test_the_roll_up_takes_only_a_time_that_has_passed(self):
        self.prove("ann", "acme", CUBIC)
        self.assert_refused(self.pool.call("POST", "/v1/ledger/rollup"), 400, "bad_request", "before")
        self.assert_refused(self.pool.call("POST", "/v1/ledger/rollup?before=9000-01-01"), 400, "bad_request")
        reply = self.pool.call("POST", "/v1/ledger/rollup?before=2020-01-01T10:20:30Z")
        self.assertEqual(reply.json, {"rows": 0, "before": "2020-01-01T10:20:00.000Z"})
        self.assert_refused(
            self.pool.call("GET", "/v1/totals?from=2020-01-01T09:00:01Z"), 400, "bad_request", "minute"
        )
        self.assertEqual(self.totals(**{"from": "2020-01-01T09:01:00Z"}), {"ann": (1, price(CUBIC))})


if __name__ == "__main__":
    unittest.main()
