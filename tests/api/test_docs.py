"""Holds docs/openapi.yaml to the server, and runs the curl examples of docs/api.md."""

import json
import re
import shutil
import subprocess
import unittest

import description
from harness import (
    CLIENT_TOKEN,
    CUBIC,
    JSON,
    PATIENCE,
    PROGRAM,
    ROOT,
    TOKENS,
    Case,
    environment,
    until,
    zkrig,
)

SERVER = ROOT / "pool/server/http"


class Docs(Case):
    def test_the_description_has_the_servers_routes_and_refusals(self) -> None:
        row = r'\{"([A-Z]+)", "(.*?)", ([A-Z |]+),\s+"(.*?)"'
        routes = {
            description.Operation(
                method, path, frozenset(roles.lower().split(" | ")) - {"anyone"}, frozenset(query.split())
            )
            for method, path, roles, query in re.findall(row, (SERVER / "routes.c").read_text())
        }
        refusals = re.findall(r'\{(\d{3}), "(\w+)"\}', (SERVER / "reply.c").read_text())
        self.assertTrue(routes and refusals)
        self.assertEqual(description.OPERATIONS, routes)
        self.assertEqual(re.findall(r"\| (\d{3}) \| (\w+) \|", description.TEXT), refusals)

    def test_replies_have_the_members_that_it_lists(self) -> None:
        pool = self.start_managed_pool()
        token = pool.call("POST", "/v1/tokens?name=farm&role=worker").json
        circuit = pool.register().json
        pool.await_end(pool.submit("&deadline=0.001"))
        job = pool.submit()
        self.start_worker(pool, token=token["token"]).prove()
        status, totals = pool.get("/v1/status"), pool.get("/v1/totals")
        unknown = pool.call("POST", "/v1/follow", b'{"ids": ["none"]}', JSON).json
        for schema, reply in (
            ("Error", unknown["error"]),
            ("Circuit", circuit),
            ("Job", pool.get(f"/v1/jobs/{job}")),
            ("UnknownJob", unknown),
            ("Worker", pool.get("/v1/workers")["workers"][0]),
            ("Account", pool.get("/v1/accounts")["accounts"][0]),
            ("Totals", totals),
            ("Total", totals["totals"][0]),
            ("Rollup", pool.call("POST", "/v1/ledger/rollup?before=2020-01-01").json),
            ("Bench", pool.call("POST", "/v1/benches?owner=farm").json),
            ("Token", token),
            ("Client", pool.get("/v1/clients/default")),
            ("Status", status),
            ("CircuitFigures", status["circuits"][0]),
            ("Failure", status["failures"][0]),
            ("Sample", status["history"][0]),
        ):
            self.assertEqual(set(reply), description.members(schema), schema)

    def test_the_curl_examples(self) -> None:
        manual = (ROOT / "docs/api.md").read_text()
        examples = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
        pool = self.start_pool(*TOKENS)
        for name in ("circuit.zkey", "circuit.wasm", "witness.wtns", "input.json"):
            shutil.copy(CUBIC.folder / name, self.folder)
        shutil.copy(CUBIC.folder / "public.json", self.folder / "expected.json")
        stratum = f"127.0.0.1:{pool.stratum_port}"
        self.start_process(PROGRAM, "run", "-o", stratum, "-u", "rig", "-p", TOKENS[1], HOME=str(self.folder))
        site = self.start_site(lambda _: (200, CUBIC.key))
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", "".join(examples)],
            cwd=self.folder,
            env=environment(POOL=pool.url, TOKEN=CLIENT_TOKEN, KEY_URL=f"{site.url}/key?signature=x"),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(done.returncode, 0, done.stdout[-500:] + done.stderr)
        self.assertEqual(json.loads((self.folder / "public.json").read_text()), CUBIC.public)
        files = (self.folder / name for name in ("circuit.zkey", "public.json", "proof.json"))
        self.assertEqual(zkrig("verify", *files)[0], 0)
        self.assertIn('"rig",job,', (self.folder / "ledger.csv").read_text())
        until(lambda: not pool.files())


if __name__ == "__main__":
    unittest.main()
