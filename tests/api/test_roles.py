"""Every route with every role: nobody can read, change or detect what is another client's or owner's."""

import hashlib
import itertools
import json
import re
import unittest
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from description import OPERATIONS
from harness import (
    CLIENT_TOKEN,
    CUBIC,
    JSON,
    SILENT,
    TOKENS,
    WASM,
    WORKER_TOKEN,
    Case,
    Circuit,
    Pool,
    Reply,
    until,
)

GENERATOR = WASM.read_bytes()
GENERATOR_SHA256 = hashlib.sha256(GENERATOR).hexdigest()
ROLES = {
    f"{each.method} {each.path}": each.roles
    for each in sorted(OPERATIONS, key=lambda each: (each.path, each.method))
}
PAGED = ("circuits", "jobs", "accounts", "benches")


@dataclass
class Tenant:
    """A client, and the one owner whose rigs serve it. The defaults name nothing that exists."""

    client: str = "nobody"
    owner: str = "no-one"
    circuit: str = "nothing"
    tokens: dict[str, str] = field(default_factory=dict)  # by role
    jobs: list[str] = field(default_factory=lambda: ["0" * 32])
    lease: str = "1" * 32
    bench: str = "2" * 32
    cursors: dict[str, str] = field(default_factory=lambda: dict.fromkeys(PAGED, ""))


@dataclass
class Request:
    target: str
    body: bytes | None = None
    headers: dict[str, str] | None = None


def with_json(target: str, **members: object) -> Request:
    return Request(target, json.dumps(members).encode(), JSON)


def batch(target: str, key: str) -> Request:
    part = (
        b'--edge\r\nContent-Disposition: form-data; name="part"\r\n\r\n'
        + SILENT.witness
        + b"\r\n--edge--\r\n"
    )
    return Request(
        target, part, {"Content-Type": "multipart/form-data; boundary=edge", "Idempotency-Key": key}
    )


def attempts(other: Tenant, key_url: str) -> dict[str, list[Request]]:
    """For each operation, the ways to aim it at another tenant, whose key is CUBIC's. The caller has the
    circuit `own`. Requests that only name a file come before those that upload it."""
    as_other = f"client={other.client}"
    names = [other.circuit, f"{other.client}%2F{other.circuit}", f"{other.circuit}?{as_other}"]
    queries = [f"circuit={name.replace('?', '&')}" for name in names]
    circuit = f"/v1/circuits/{other.circuit}"
    key, generator = f"sha256={CUBIC.sha256}", f"sha256={GENERATOR_SHA256}"
    keys = [f"{prefix}order{suffix}" for prefix in ("", f"{other.client}/") for suffix in ("", "/part")]

    def plain(*targets: str) -> list[Request]:
        return [Request(target) for target in targets]

    def pages(name: str, *filters: str) -> list[Request]:
        queries = ("limit=1000", "limit=1", f"after={other.cursors[name]}", *filters)
        return plain(*(f"/v1/{name}?{query}" for query in queries))

    def totals(path: str) -> list[Request]:
        return plain(path, f"{path}?by=client", f"{path}?by=owner", f"{path}?from=2020-01-01&to=2100-01-01")

    return {
        "GET /v1/circuits": pages("circuits", key, generator, as_other),
        "GET /v1/circuits/{name}": plain(*(f"/v1/circuits/{name}" for name in names)),
        "DELETE /v1/circuits/{name}/generator": plain(
            f"{circuit}/generator", f"{circuit}/generator?{as_other}"
        ),
        "GET /v1/jobs": pages("jobs", "state=running", as_other, *queries),
        "GET /v1/jobs/{id}": plain(*(f"/v1/jobs/{job}?wait=60" for job in other.jobs)),
        "POST /v1/follow": [with_json("/v1/follow?wait=60", ids=other.jobs)],
        "POST /v1/jobs/{id}/cancel": plain(*(f"/v1/jobs/{job}/cancel" for job in other.jobs)),
        "DELETE /v1/jobs/{id}": plain(*(f"/v1/jobs/{job}" for job in other.jobs)),
        "POST /v1/batches": [
            *(batch(f"/v1/batches?{query}", "new") for query in queries),
            batch("/v1/batches?circuit=own", "order"),
        ],
        "POST /v1/jobs": [
            *(Request(f"/v1/jobs?{query}", CUBIC.witness) for query in queries),
            *(Request("/v1/jobs?circuit=own", SILENT.witness, {"Idempotency-Key": key}) for key in keys),
        ],
        "GET /v1/keys/{sha256}": plain(f"/v1/keys/{CUBIC.sha256}"),
        "GET /v1/generators/{sha256}": plain(f"/v1/generators/{GENERATOR_SHA256}"),
        "GET /v1/leases/{lease}/witness": [
            Request(f"/v1/leases/{other.lease}/witness", None, headers)
            for headers in ({}, {"Range": "bytes=9999-"})
        ],
        "PUT /v1/circuits/{name}": [
            with_json(circuit, sha256=CUBIC.sha256),
            with_json("/v1/circuits/own?replace=true", sha256=CUBIC.sha256),
            with_json(f"{circuit}?{as_other}&replace=true", sha256=CUBIC.sha256),
            Request(f"{circuit}?sha256={SILENT.sha256}", SILENT.key),
            Request(f"{circuit}?{key}&replace=true", b"not the key"),
            with_json(f"{circuit}?replace=true", sha256=CUBIC.sha256, url=key_url),
            with_json("/v1/circuits/alias", sha256=CUBIC.sha256),
            Request(f"/v1/circuits/copy?{key}", CUBIC.key),
        ],
        "PUT /v1/circuits/{name}/generator": [
            Request(f"{circuit}/generator?{generator}"),
            Request(f"{circuit}/generator?{generator}&{as_other}", GENERATOR),
            Request(f"{circuit}/generator?{generator}", GENERATOR),
        ],
        "DELETE /v1/circuits/{name}": plain(*(f"/v1/circuits/{name}" for name in (*names, "alias", "copy"))),
        "GET /v1/workers": plain("/v1/workers?limit=1000", "/v1/workers?limit=1"),  # its order is random
        "GET /v1/accounts": pages("accounts"),
        "GET /v1/benches": pages("benches"),
        "GET /v1/totals": totals("/v1/totals"),
        "GET /v1/totals.csv": totals("/v1/totals.csv"),
        "GET /v1/clients/{name}": plain(f"/v1/clients/{other.client}"),
        "GET /v1/clients": plain("/v1/clients"),
        "PATCH /v1/clients/{name}": plain(f"/v1/clients/{other.client}?max_jobs=0"),
        "POST /v1/benches": plain(f"/v1/benches?owner={other.owner}"),
        "DELETE /v1/benches/{id}": plain(f"/v1/benches/{other.bench}"),
        "GET /v1/tokens": plain("/v1/tokens"),
        "POST /v1/tokens": plain(f"/v1/tokens?name=spare&role=client&principal={other.client}"),
        "DELETE /v1/tokens/{name}": plain(f"/v1/tokens/{other.client}"),
        "GET /v1/ledger.csv": plain("/v1/ledger.csv"),
        "POST /v1/ledger/rollup": plain("/v1/ledger/rollup?before=2020-01-01"),
        "GET /v1/status": plain("/v1/status"),
        **{f"GET {path}": plain(path) for path in ("/metrics", "/healthz", "/", "/page.js", "/page.css")},
    }


def send(pool: Pool, operation: str, request: Request, token: str | None) -> Reply:
    return pool.call(operation.split()[0], request.target, request.body, request.headers, token)


def await_deadlines(pool: Pool) -> None:
    """The pool looks for them once a second, so tenants share one wait."""
    until(lambda: not any(job["deadline_at"] for job in pool.get("/v1/jobs?state=queued")["jobs"]))


def as_text(reply: Reply) -> str:
    """All of it, but for the clock's readings and the length that follows from them.

    Whether a client's own rigs are away follows the clock too, as the pool looks only now and then.
    """
    headers = [header for header in reply.headers.items() if header[0] not in ("Date", "Content-Length")]
    body = re.sub(r'("\w+_(?:at|seconds)":)("[^"]*"|[-+.\de]+)', r"\1TIME", reply.body.decode("latin-1"))
    away = r"no rig is connected of the owners that the client is tied to: \w+"
    body = re.sub(f": {away}", "", re.sub(f'"{away}"', "null", body))
    return f"{reply.status} {headers} {body}"


class Roles(Case):
    maxDiff = None

    def setUp(self) -> None:
        super().setUp()
        self.fetched: list[str] = []
        self.key_url = (
            self.start_site(lambda path: (self.fetched.append(path), (200, CUBIC.key))[1]).url + "/key"
        )

    def start_full_pool(self) -> Pool:
        """With the built-in tokens as well as an admin's, in a new folder."""
        self.folder /= "next"
        self.folder.mkdir()
        pool = self.start_managed_pool("--lease-seconds=600")
        pool.stop()
        pool.start(*TOKENS)
        return pool

    def settle(self, pool: Pool, client: str, owner: str, name: str, circuit: Circuit) -> Tenant:
        """Makes a tenant with two circuits, a job in each state, credit, and a rig that is benched."""
        tenant = Tenant(client, owner, name, {"client": CLIENT_TOKEN, "worker": WORKER_TOKEN}, jobs=[])
        if client != "default":
            tenant.tokens = {
                "client": pool.add_token(client, "client"),
                "worker": pool.add_token(owner, "worker"),
            }
        self.assertEqual(
            pool.call("PATCH", f"/v1/clients/{client}?owners={owner}&may_fetch=true").status, 200
        )

        def call(method: str, target: str, body: bytes | None = None, **headers: str) -> Any:
            reply = pool.call(method, target, body, headers, tenant.tokens["client"])
            self.assertIn(reply.status, (200, 201), reply.body)
            return reply.json

        def submit(query: str = "", key: str = "") -> str:
            headers = {"Idempotency-Key": key} if key and name != "own" else {}
            tenant.jobs.append(
                call("POST", f"/v1/jobs?circuit={name}{query}", circuit.witness, **headers)["id"]
            )
            return tenant.jobs[-1]

        for each in (name, f"{name}-2"):
            call("PUT", f"/v1/circuits/{each}?sha256={circuit.sha256}", circuit.key)
        if circuit is CUBIC:
            call("PUT", f"/v1/circuits/{name}/generator?sha256={GENERATOR_SHA256}", GENERATOR)
        submit("&deadline=0.001")  # see await_deadlines
        call("POST", f"/v1/jobs/{submit()}/cancel")

        # Every tenant's workers have the same names.
        spare = self.start_worker(pool, "spare", token=tenant.tokens["worker"])
        submit(key="order")
        self.assertTrue(spare.prove(circuit=circuit))
        (label,) = (each["rig"] for each in pool.get("/v1/workers")["workers"] if each["owner"] == owner)
        tenant.bench = pool.call("POST", f"/v1/benches?{urlencode({'owner': owner, 'rig': label})}").json[
            "id"
        ]
        spare.close()
        until(lambda: owner not in [each["owner"] for each in pool.get("/v1/workers")["workers"]])
        rig = self.start_worker(pool, "rig", token=tenant.tokens["worker"])
        submit(key="order/part")
        self.assertTrue(rig.prove(circuit=circuit))
        for _ in range(2):
            submit()
            tenant.lease = rig.lease()["lease"]
        submit()
        for listed in PAGED:
            token = tenant.tokens["client" if listed in ("circuits", "jobs") else "worker"]
            tenant.cursors[listed] = quote(
                pool.call("GET", f"/v1/{listed}?limit=1", token=token).json["next"]
            )
        return tenant

    def state_of(self, pool: Pool, tenant: Tenant) -> list[str]:
        paths = {
            "client": ["circuits", "jobs", f"clients/{tenant.client}"],
            "worker": ["workers", "accounts", "benches", "totals", f"leases/{tenant.lease}/witness"],
        }
        paths["worker"] += [f"keys/{CUBIC.sha256}", f"generators/{GENERATOR_SHA256}"]
        replies = [
            pool.call("GET", f"/v1/{path}", token=tenant.tokens[role])
            for role in paths
            for path in paths[role]
        ]
        self.assertEqual({reply.status for reply in replies}, {200})
        return [as_text(reply) for reply in replies]

    def walk(self, pool: Pool, own: Tenant, others: list[Tenant], they_exist: bool) -> list[str]:
        """Gives all that a tenant is told as it tries everything, with ids and ports numbered in order."""
        await_deadlines(pool)
        before = [self.state_of(pool, other) for other in others if they_exist]
        told = []
        for other in others:
            for operation, requests in attempts(other, self.key_url).items():
                roles = sorted(own.tokens.keys() & ROLES[operation])
                if own.client == "default" and "monitor" in ROLES[operation]:
                    roles = [role for role in roles if role != "client"]  # its token is a monitor's too
                for request, role in itertools.product(requests, roles):
                    reply = send(pool, operation, request, own.tokens[role])
                    self.assertLess(reply.status, 500, reply.body)
                    told.append(f"{operation}: {request.target} as {role}: {as_text(reply)}")
                if they_exist and roles and not operation.startswith("GET"):
                    self.assertEqual([self.state_of(pool, each) for each in others], before, operation)
        numbers: dict[str, int] = {}
        random = r"\b[0-9a-f]{32}\b|127\.0\.0\.1:\d+"
        return [
            re.sub(random, lambda it: f"<{numbers.setdefault(it[0], len(numbers))}>", line) for line in told
        ]

    def assert_others_make_no_difference(self, own: tuple[str, str], *others: tuple[str, str]) -> None:
        """The same requests go to a pool that has the others, and to one that never had them."""
        busy = self.start_full_pool()
        tenants = [self.settle(busy, *other, f"of-{other[0]}", CUBIC) for other in others]
        among_others = self.walk(busy, self.settle(busy, *own, "own", SILENT), tenants, True)
        quiet = self.start_full_pool()
        alone = self.walk(quiet, self.settle(quiet, *own, "own", SILENT), tenants, False)
        for one, other in zip(among_others, alone, strict=True):
            with self.subTest(one[:100]):
                self.assertEqual(one, other)

    def test_every_operation_is_tried(self) -> None:
        self.assertEqual(attempts(Tenant(), self.key_url).keys(), ROLES.keys())

    def test_a_named_client_and_owner_find_no_trace_of_others(self) -> None:
        self.assert_others_make_no_difference(("acme", "north"), ("bolt", "south"), ("default", "default"))

    def test_the_built_in_tokens_find_no_trace_of_others(self) -> None:
        self.assert_others_make_no_difference(("default", "default"), ("bolt", "south"))

    def test_each_operation_takes_only_its_roles(self) -> None:
        pool = self.start_full_pool()
        tenant = self.settle(pool, "bolt", "south", "of-bolt", CUBIC)
        revoked = pool.add_token("former", "admin")
        self.assertEqual(pool.call("GET", "/v1/tokens", token=revoked).status, 200)
        self.assertEqual(pool.call("DELETE", "/v1/tokens/former").status, 204)
        callers: dict[str | None, set[str]] = {
            **{
                pool.add_token(f"a-{role}", role): {role} for role in ("client", "worker", "monitor", "admin")
            },
            **{token: {role} for role, token in tenant.tokens.items()},
            CLIENT_TOKEN: {"client", "monitor", "builtin"},
            WORKER_TOKEN: {"worker"},
            revoked: set(),
            None: set(),
        }
        await_deadlines(pool)
        before = self.state_of(pool, tenant), pool.get("/v1/tokens")
        real, unreal = attempts(tenant, self.key_url), attempts(Tenant(), self.key_url)
        allowed = []
        for (operation, roles), (token, has) in itertools.product(ROLES.items(), callers.items()):
            if not roles or roles & has:
                allowed.append((operation, token))
                continue
            refusal = send(pool, operation, unreal[operation][0], token)
            self.assert_refused(refusal, *((403, "wrong_token") if token else (401, "no_token")))
            for request in real[operation]:
                if "%2F" not in request.target.split("?")[0]:  # that is no route
                    self.assertEqual(send(pool, operation, request, token).body, refusal.body, request.target)
        self.assertEqual((self.state_of(pool, tenant), pool.get("/v1/tokens")), before)
        self.assertEqual(self.fetched, [])
        for operation, token in allowed:
            self.assertIn(
                send(pool, operation, unreal[operation][0], token).status, (200, 201, 204, 404), operation
            )

    def test_a_monitor_sees_figures_but_no_job(self) -> None:
        pool = self.start_full_pool()
        bolt = self.settle(pool, "bolt", "south", "of-bolt", CUBIC)
        default = self.settle(pool, "default", "default", "own", SILENT)
        monitor = pool.add_token("watcher", "monitor")
        await_deadlines(pool)
        secrets = [*bolt.jobs, bolt.lease, CUBIC.sha256, *bolt.tokens.values()]
        for operation, requests in attempts(bolt, self.key_url).items():
            for token in (monitor, CLIENT_TOKEN) if "monitor" in ROLES[operation] else ():
                seen = send(pool, operation, requests[0], token).body.decode()
                self.assertEqual([secret for secret in secrets if secret in seen], [], operation)
        for token, shown in (
            (monitor, []),
            (CLIENT_TOKEN, [default.jobs[0]]),
            (pool.add_token("boss", "admin"), [default.jobs[0], bolt.jobs[0]]),
        ):
            failures = pool.call("GET", "/v1/status", token=token).json["failures"]
            self.assertCountEqual([failure["circuit"] for failure in failures], ["own", "bolt/of-bolt"])
            self.assertCountEqual(
                [failure["id"] for failure in failures if failure["id"] or failure["reason"]], shown
            )

    def test_a_client_is_served_only_by_the_owners_that_it_is_tied_to(self) -> None:
        pool = self.start_managed_pool()
        north, south = (pool.add_token(owner, "worker") for owner in ("north", "south"))
        pool.add_token("acme", "client", owners="north")
        pool.call("PUT", f"/v1/circuits/cubic?client=acme&sha256={CUBIC.sha256}", CUBIC.key)
        pool.register(SILENT)
        outsider = self.start_worker(pool, token=south)
        tied = pool.submit("&client=acme&priority=9")
        for _ in range(2):
            free = pool.submit(circuit=SILENT)
            lease = outsider.lease()
            self.assertEqual(lease["job"], free)
            self.assertTrue(outsider.prove(lease, SILENT))
        self.assert_refused(pool.call("GET", f"/v1/keys/{CUBIC.sha256}", token=south), 404, "unknown_key")
        self.assertEqual(pool.call("GET", f"/v1/keys/{CUBIC.sha256}", token=north).body, CUBIC.key)

        insider = self.start_worker(pool, token=north)
        lease = insider.lease()
        self.assertFalse(outsider.prove(lease))
        self.assertTrue(insider.prove(lease))
        self.assertEqual(pool.await_end(tied)["owner"], "north")
        insider.close()
        pool.call("PATCH", "/v1/clients/acme?owners=")
        untied = pool.submit("&client=acme")
        self.assertTrue(outsider.prove())
        self.assertEqual(pool.await_end(untied)["owner"], "south")

    def test_a_url_is_fetched_only_for_those_who_may(self) -> None:
        pool = self.start_managed_pool()
        acme = pool.add_token("acme", "client")
        request = with_json("/v1/circuits/cubic", sha256=CUBIC.sha256, url=self.key_url)
        self.assert_refused(send(pool, "PUT", request, acme), 403, "not_allowed")
        self.assert_refused(
            pool.call("PATCH", "/v1/clients/acme?may_fetch=true", token=acme), 403, "wrong_token"
        )
        self.assertEqual(self.fetched, [])
        pool.call("PATCH", "/v1/clients/acme?may_fetch=true")
        self.assertEqual(send(pool, "PUT", request, acme).status, 201)
        self.assertEqual(self.fetched, ["/key"])


if __name__ == "__main__":
    unittest.main()
