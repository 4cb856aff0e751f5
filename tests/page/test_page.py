"""The status page of a real pool, in a real browser. The rigs and their cards are scripted."""

import os
import unittest
from pathlib import Path

from browser import REBOUND_HOST, Browser
from harness import CLIENT_TOKEN, CUBIC, HOSTILE_NAMES, SILENT, TOKENS, Case, Pool, until


def cards(count: int, name: str, gibibytes: int) -> list[dict[str, object]]:
    return [{"id": f"gpu{index}", "name": name, "memory": gibibytes << 30} for index in range(count)]


class Page(Case):
    def setUp(self) -> None:
        super().setUp()
        self.browser = Browser(self.folder / "profile")
        self.addCleanup(self.browser.close)

    def rows(self, table: str) -> dict[str, list[str]]:
        rows = self.browser.evaluate(
            f"[...document.querySelectorAll('#{table} tbody tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        return {cells[0]: cells[1:] for cells in rows}

    def keep_screenshot(self, name: str) -> None:
        if folder := os.environ.get("ZKRIG_TEST_SCREENSHOTS"):
            Path(folder, f"{name}.png").write_bytes(self.browser.screenshot())

    def log_in(self, token: str) -> None:
        self.browser.await_text("Monitor or admin token")
        self.browser.call("Input.insertText", text=token)
        self.browser.evaluate("document.querySelector('button').click()")

    def give_work(self, pool: Pool) -> None:
        """12 proofs made, a rig benched, and 2 jobs leased of 7 unfinished."""
        pool.register(name="transfer")
        pool.register(SILENT, "membership")
        liar = self.start_worker(pool, "rig03", devices=cards(2, "GeForce RTX 3080", 10))
        while not until(lambda: pool.get("/v1/workers")["workers"])[0]["benched_until"]:
            job = pool.submit(name="transfer")
            self.assertFalse(liar.prove(circuit=SILENT))
            pool.call("POST", f"/v1/jobs/{job}/cancel")
        rig = self.start_worker(pool, "rig01", devices=cards(4, "GeForce RTX 4090", 24))
        for count in (4, 8):
            for _ in range(count):
                pool.submit(name="transfer")
                self.assertTrue(rig.prove())
            until(lambda: pool.get("/v1/status")["history"][-1]["proofs"] >= count)  # noqa: B023
        rig.close()
        until(lambda: len(pool.get("/v1/workers")["workers"]) == 1)
        self.start_worker(pool, HOSTILE_NAMES[0], devices=cards(1, "<b>Card</b>", 8))
        for _ in range(7):
            pool.submit(circuit=SILENT, name="membership")
        until(lambda: pool.get("/v1/status")["history"][-1]["queued"] == 5)

    def test_it_shows_a_pool_to_those_with_its_token(self) -> None:
        browser, pool = self.browser, self.start_pool(*TOKENS, "--lease-seconds=600", "--bench-seconds=600")
        browser.set_screen(1200, "light")
        browser.open(pool.url + "/")
        self.log_in("wrong")
        browser.await_text("That token cannot see the pool")
        self.keep_screenshot("login")
        self.log_in(CLIENT_TOKEN)
        browser.await_text("Start zkrig run")
        self.keep_screenshot("empty")
        browser.events.clear()

        self.give_work(pool)
        until(lambda: self.rows("circuits").get("membership", [])[:2] == ["5", "2"])
        until(lambda: browser.evaluate("document.querySelector('#queue-chart polyline')?.getBBox().height"))
        self.assertTrue(browser.evaluate("document.querySelector('#rate-chart polygon').getBBox().height"))
        self.assertEqual(self.rows("circuits")["transfer"][:4], ["0", "0", "12", "0"])
        self.assertRegex(self.rows("circuits")["transfer"][4], r"^[\d.]+ m?s$")
        workers = self.rows("workers")
        self.assertEqual(
            workers[HOSTILE_NAMES[0]][:3], ["default", "working on 2 jobs", "<b>Card</b>, 8 GiB"]
        )
        self.assertRegex(
            " ".join(workers["rig03"]), "^default benched for .* 2 \u00d7 GeForce RTX 3080, 10 GiB"
        )
        self.assertEqual(self.rows("accounts")["rig01"][2:5], ["12", "0", "0"])
        self.assertRegex(" ".join(self.rows("benches")["default"]), r"^rig03.* for [\d.]+ min ")
        self.assertEqual(browser.evaluate("document.querySelectorAll('img, b').length"), 0)
        self.keep_screenshot("light")

        browser.set_screen(400, "dark")
        until(lambda: browser.evaluate("document.querySelector('#rate-chart polygon').getBBox().width < 400"))
        self.assertLessEqual(browser.evaluate("document.documentElement.scrollWidth"), 400)
        self.keep_screenshot("dark-narrow")
        for event in browser.events:
            self.assertNotEqual(event["method"], "Runtime.exceptionThrown", event)
            if event["method"] == "Log.entryAdded":
                self.assertEqual(event["params"]["entry"]["source"], "network", event)
            if event["method"] == "Network.requestWillBeSent":
                self.assertRegex(event["params"]["request"]["url"], f"^({pool.url}/|data:)")

        pool.stop()
        browser.await_text("The pool does not answer")
        pool.start("--http", str(pool.port))
        browser.await_text("updated")

    def test_it_says_why_jobs_wait_and_keeps_a_rigs_words_as_text(self) -> None:
        browser, pool = self.browser, self.start_pool("--retry-seconds=600")
        pool.register()
        pool.submit()
        browser.set_screen(1200, "light")
        browser.open(pool.url + "/")
        browser.await_text("no rig is connected")
        rig = self.start_worker(pool)
        rig.ask("jobs.fail", {"lease": rig.lease()["lease"], "fault": "worker", "reason": HOSTILE_NAMES[0]})
        until(lambda: self.rows("waiting").get("cubic", [""])[-1].endswith(HOSTILE_NAMES[0]))
        self.keep_screenshot("waiting")
        self.assertTrue(self.start_worker(pool, "other").prove())
        until(lambda: browser.evaluate("!document.querySelector('#waiting').checkVisibility()"))

    def test_it_shows_owners_benches_and_failures_to_monitors_and_admins(self) -> None:
        browser, pool = self.browser, self.start_managed_pool("--lease-seconds=600", "--retry-seconds=600")
        long_name = "a" + "-very-long-name" * 4
        owners = {name: pool.add_token(name, "worker") for name in ("north-farm", long_name)}
        client = pool.add_token("acme", "client")
        work = pool.call("PUT", f"/v1/circuits/transfer?client=acme&sha256={CUBIC.sha256}", CUBIC.key).json[
            "work"
        ]
        late = pool.await_end(pool.submit("&client=acme&deadline=0.001", name="transfer"))
        rig = self.start_worker(pool, "W" * 128, token=owners[long_name], devices=cards(1, "W" * 128, 8))
        pool.submit("&client=acme", name="transfer")
        self.assertTrue(rig.prove())
        self.assertEqual(pool.call("POST", f"/v1/benches?owner={long_name}").status, 201)
        rig = self.start_worker(
            pool, HOSTILE_NAMES[0], token=owners["north-farm"], devices=cards(4, "RTX 4090", 24)
        )
        for _ in range(3):
            pool.submit("&client=acme", name="transfer")
            self.assertTrue(rig.prove())
        bad = pool.submit("&client=acme", name="transfer")
        rig.ask("jobs.fail", {"lease": rig.lease()["lease"], "fault": "witness", "reason": HOSTILE_NAMES[0]})
        pool.await_end(bad)

        browser.set_screen(1200, "light")
        browser.open(pool.url + "/")
        for token in (client, owners["north-farm"]):
            self.log_in(token)
            browser.await_text("That token cannot see the pool")
        self.log_in(pool.add_token("watcher", "monitor"))
        browser.await_text("its deadline passed")
        self.assertNotIn(late["id"], browser.evaluate("document.body.innerText"))
        self.assertEqual(list(self.rows("owners")), ["north-farm", long_name])
        self.assertEqual(self.rows("owners")["north-farm"][1:], [f"{3 * work:,}3 proofs"] * 2)
        self.assertEqual(self.rows("benches")[long_name][:2], ["all its rigs", "for good"])
        self.assertEqual(self.rows("workers")[HOSTILE_NAMES[0]][:2], ["north-farm", "idle"])
        self.assertEqual(self.rows("workers")["W" * 128][:2], [long_name, "turned away"])
        self.assertEqual(self.rows("accounts")[HOSTILE_NAMES[0]][:3], ["north-farm", f"{3 * work:,}", "3"])

        pool.call("DELETE", "/v1/tokens/watcher")
        self.log_in(pool.add_token("boss", "admin"))
        browser.await_text(f"{HOSTILE_NAMES[0]}\njob {bad}")
        self.assertEqual(self.rows("failures")["acme/transfer"][0], "deadline")
        self.assertEqual(browser.evaluate("document.querySelectorAll('img').length"), 0)
        for width, name in ((1200, "owners"), (400, "owners-narrow")):
            browser.set_screen(width, "light")
            until(lambda: browser.evaluate("[...document.all].every((it) => it.scrollWidth <= innerWidth)"))
            self.keep_screenshot(name)

    def test_another_sites_page_cannot_use_a_pool_without_tokens(self) -> None:
        browser, pool = self.browser, self.start_pool()
        pool.register()
        job = pool.submit()
        cancel = f"fetch('{pool.url}/v1/jobs/{job}/cancel', {{method: 'POST', mode: 'no-cors'}})"
        browser.open(self.start_site(lambda _: (200, b"<!doctype html><p>A shop")).url + "/")
        browser.evaluate(cancel)
        self.assertIn("403 cross_origin", pool.log)
        browser.open(f"http://{REBOUND_HOST}:{pool.port}/")
        browser.await_text("answers only to localhost")
        self.assertEqual(pool.get(f"/v1/jobs/{job}")["state"], "queued")

        browser.open(pool.url + "/")
        browser.await_text("cubic")
        browser.evaluate(cancel)
        self.assertEqual(pool.get(f"/v1/jobs/{job}")["state"], "cancelled")


if __name__ == "__main__":
    unittest.main()
