"""Runs schemathesis against a real pool, as an owner and then as an admin. See scripts/check-api."""

import functools
import hashlib
import itertools
import json
import os
import re
import sys
import unittest
from typing import Any
from unittest import mock

import schemathesis
from description import OPERATIONS
from harness import CUBIC, ROOT, WASM, Case, Pool
from requests.adapters import HTTPAdapter
from schemathesis.cli import schemathesis as command_line
from schemathesis.openapi.checks import RejectedPositiveData

OPTIONS = ["--checks=all", "--max-examples=30", "--seed=1", "--generation-database=none", "--no-shrink"]
GENERATOR = WASM.read_bytes()
GENERATOR_SHA256 = hashlib.sha256(GENERATOR).hexdigest()

# Every check is on. Only these may refuse a request that fits the schema, as no schema can state them.
RULES = {
    r"^(wrong_hash|bad_key|bad_generator|bad_witness):": "a body must be a real file, and fit its circuit",
    r"^bad_range:": "a range must meet its file",
    r"^bad_request: after ": "a cursor must come from an earlier page",
    r"^bad_request: (before is .* has passed|from is after to)": "times must be in order",
    r"^bad_request: .* whole minute": "a rollup makes the ledger's past coarser",
    r"^bad_request: .* only a client has limits": "some parameters go with one role",
    r"^bad_request: .* 254 characters together": "a key and a part's name share one limit",
    r"^bad_request: part \d+ has the name": "a name is limited as it is sent, with the form's escapes",
    r"^bad_request: .* NUL": "no text may have one, as the description says once for all",
    r"^bad_request: public:": "there must be as many signals as the circuit has, each within the field",
    r"^bad_request: expected a key as the body": "the body's type decides where sha256 goes",
}


class Hooks:
    """Keeps generated requests harmless, and points many of them at things that exist."""

    def __init__(self, pool: Pool, key_url: str, lease: str) -> None:
        self.pool, self.key_url, self.lease = pool, key_url, lease
        self.serials, self.turns = itertools.count(), itertools.cycle((True, True, False))
        self.succeeded: set[str] = set()
        self.foreign_urls: list[str] = []

    def make_circuit(self, has_generator: bool = False) -> str:
        name = f"circuit-{next(self.serials)}"
        self.pool.register(name=name)
        if has_generator:
            self.pool.put_generator(GENERATOR, name)
        return name

    def make_job(self) -> str:
        self.pool.register()
        return self.pool.submit()

    def make_token(self) -> str:
        name = f"token-{next(self.serials)}"
        self.pool.add_token(name, "monitor")
        return name

    def make_subject(self, method: str, path: str) -> str:
        return {
            "circuits": lambda: self.make_circuit(path.endswith("/generator") and method == "DELETE"),
            "jobs": self.make_job,
            "tokens": self.make_token,
            "benches": lambda: self.pool.call("POST", "/v1/benches?owner=farm").json["id"],
            "clients": lambda: "acme",
            "keys": lambda: CUBIC.sha256,
            "generators": lambda: GENERATOR_SHA256,
            "leases": lambda: self.lease,
        }[path.split("/")[2]]()

    def use_real_subject(self, case: Any) -> None:
        for name in case.path_parameters.keys() - {case.meta.phase.data.parameter}:
            case.path_parameters[name] = self.make_subject(case.method.upper(), case.path)

    def use_real_content(self, case: Any, sent: dict[str, Any]) -> None:
        """Leaves alone the parameter that the case is about, and a body that is meant to be wrong."""
        path, is_put = case.path, case.method.upper() == "PUT"
        file = GENERATOR if path.endswith("/generator") else CUBIC.key if is_put else CUBIC.witness
        real = {
            "circuit": "cubic",
            "client": "default",
            "name": f"token-{next(self.serials)}",
            "owner": "farm",
            "public": ",".join(CUBIC.public),
            "role": "client",
            "seconds": 600,  # or the bench may be over before it is lifted
            "sha256": hashlib.sha256(file).hexdigest(),
        }
        for name in case.query.keys() & real.keys() - {case.meta.phase.data.parameter}:
            case.query[name] = real[name]
        if not case.media_type or case.meta.generation.mode.is_negative:
            return
        self.pool.register()
        if case.media_type == "application/octet-stream":
            sent["data"] = file  # in case.body, schemathesis would take any bytes for a wrong body
            case.query.update({"sha256": real["sha256"]} if is_put else {})
        elif is_put:
            case.body["sha256"] = real["sha256"]
            case.query.pop("sha256", None)
        elif path == "/v1/jobs":
            case.body = json.loads(CUBIC.input)
        elif path == "/v1/batches":
            sent["files"] = {f"part-{index}": file for index in range(len(case.body))}
        else:
            case.body["ids"][0] = self.make_job()

    def before_call(self, context: object, case: Any, kwargs: dict[str, Any]) -> None:
        phase = case.meta.phase.name.value
        if phase != "fuzzing" or next(self.turns):
            if phase != "stateful":  # there it comes from an earlier reply
                self.use_real_subject(case)
            if phase == "coverage" or case.meta.generation.mode.is_positive:  # else many parts may be wrong
                self.use_real_content(case, kwargs)
        # The pool downloads any URL that it is given.
        if isinstance(case.body, dict) and "url" in case.body:
            case.body["url"] = self.key_url if isinstance(case.body["url"], str) else 0
        # Schemathesis reuses the names in replies, but must not revoke or limit what this test itself uses.
        for values, name in ((case.path_parameters, "name"), (case.query, "principal")):
            if case.method.upper() != "GET" and values.get(name) in ("root", "farm", "default"):
                values[name] = "acme"
        # No rig takes these jobs, so a wait would run to its end.
        if is_long_wait(case.query.get("wait", 3600 if case.path == "/v1/follow" else 0)):
            case.query["wait"] = 0.01

    def after_call(self, context: object, case: Any, response: Any) -> None:
        if response.status_code < 300:
            self.succeeded.add(f"{case.method.upper()} {case.path}")

    def filter_failure(self, context: object, failure: object, case: object, response: Any) -> bool:
        if not isinstance(failure, RejectedPositiveData):
            return True
        refusal = "{code}: {message}".format(**response.json()["error"])
        return not any(re.search(rule, refusal) for rule in RULES)

    def guard(self, request: Any) -> None:
        """Sees each request as it is about to be sent, even those that schemathesis hides from its hooks."""
        try:
            url = json.loads(request.body)["url"]
        except (TypeError, ValueError, KeyError):
            return
        if isinstance(url, str) and url != self.key_url:
            self.foreign_urls.append(url)
            raise AssertionError(f"a request names {url!r}, and was not sent")


def is_long_wait(value: object) -> bool:
    if isinstance(value, list):
        return len(value) == 1 and is_long_wait(value[0])
    try:
        return 0.01 < float(str(value)) <= 3600
    except ValueError:
        return False


class Description(Case):
    def test_the_pool_keeps_to_it(self) -> None:
        os.chdir(self.folder)  # for what schemathesis caches
        pool = self.start_managed_pool("--lease-seconds=600")
        tokens = {"worker": pool.add_token("farm", "worker"), "admin": pool.token}
        pool.add_token("acme", "client")
        pool.register()
        pool.put_generator(GENERATOR)
        pool.await_end(pool.submit("&deadline=0.001"))
        rig = self.start_worker(pool, token=tokens["worker"])
        pool.submit()
        self.assertTrue(rig.prove())
        pool.submit()
        hooks = Hooks(pool, self.start_site(lambda _: (200, CUBIC.key)).url + "/key", rig.lease()["lease"])
        for name in ("before_call", "after_call", "filter_failure"):
            schemathesis.hook(name)(functools.partial(getattr(hooks, name)))  # it sets attributes
        send = HTTPAdapter.send

        def guarded_send(adapter: HTTPAdapter, request: Any, **options: Any) -> Any:
            hooks.guard(request)
            return send(adapter, request, **options)

        self.enterContext(mock.patch.object(HTTPAdapter, "send", guarded_send))
        # The owner goes first, as the admin takes its lease away.
        for role, token in tokens.items():
            chosen = [each for each in OPERATIONS if role in (each.roles or {"admin"})]
            arguments = [f"--url={pool.url}", f"--header=Authorization: Bearer {token}", *OPTIONS]
            arguments += sys.argv[1:]
            arguments += [f"--include-name={each.method} {each.path}" for each in chosen]
            with self.subTest(role), self.assertRaisesRegex(SystemExit, "^0$"):
                command_line(["run", str(ROOT / "docs/openapi.yaml"), *arguments])
        self.assertEqual(hooks.foreign_urls, [])
        self.assertEqual({f"{each.method} {each.path}" for each in OPERATIONS} - hooks.succeeded, set())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
