"""The API, the logs and the terminal."""

import fcntl
import json
import os
import pty
import re
import shutil
import socket
import struct
import subprocess
import termios
import threading
import unittest

from operator_kit import PATIENCE, PROGRAM, Case, Rig

TOKEN = "the-operators-secret"
ODD_NAME = 'rig "7" \\ é'
FOREIGN_PAGES = (
    {"Origin": "https://shop.example"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
    {"Host": "127.0.0.1.rebound.example"},
    {"Host": "rig07.local.rebound.example"},
    {"Host": "rebound.notlocal"},
    {"Host": f"{socket.gethostname()}.rebound.example"},
)
LOOPBACK_HOSTS = ("LOCALHOST:4067", "127.0.0.1", "[::1]:4067")
NETWORK_HOSTS = (
    "192.0.2.7:4067",
    "[2001:db8::7]:4067",
    "rig07:4067",
    "rig07.LAN",
    "worker.zkrig.svc.cluster.local.:4067",
    "host.docker.internal",
)


class Api(Case):
    def start(self, *flags: object) -> Rig:
        self.pool = self.start_pool()
        return self.start_rig("-o", self.pool.endpoint, *flags)

    def test_the_summary_has_what_xmrig_dashboards_read(self) -> None:
        rig = self.start()
        rig.earns("cpu")
        rig.until(lambda: rig.summary()["hashrate"]["total"][0])  # one report can hold shares, but no rate
        for path in ("/api.json", "/1/summary", "/2/summary"):
            it = json.loads(rig.ask(path)[1])
            top = (
                "id worker_id uptime restricted version kind ua algo algorithms paused cpu resources features"
            )
            results = "diff_current shares_good shares_total avg_time avg_time_ms hashes_total best"
            link = "pool ip uptime uptime_ms ping failures tls tls-fingerprint algo diff accepted rejected"
            for part, names in ((it, top), (it["results"], results), (it["connection"], link)):
                self.assertLessEqual(set(names.split()), set(part))
            self.assertGreater(it["hashrate"]["total"][0], 0)
            self.assertIsNone(it["hashrate"]["total"][2])
            self.assertEqual(
                it["hashrate"].get("threads"), None if "2" in path else [it["hashrate"]["total"]]
            )
            self.assertEqual(it["results"]["hashes_total"], 64 * it["results"]["shares_good"])
            self.assertGreaterEqual(it["results"]["best"][0], 64)
            self.assertEqual((it["connection"]["pool"], it["connection"]["diff"]), (self.pool.endpoint, 64))
            self.assertEqual([it["devices"][0][name] for name in ("bus_id", "temperature")], [None, None])
        backends = json.loads(rig.ask("/2/backends")[1])
        self.assertEqual([(it["type"], it["enabled"]) for it in backends], [("cpu", True), ("cuda", False)])

    def test_promtool_accepts_the_metrics(self) -> None:
        self.assertTrue(shutil.which("promtool"), "promtool is not on PATH; scripts/test fetches it")
        rig = self.start_rig("-o", self.start_pool().endpoint, "--rig-id", ODD_NAME, "--algo", "groth16")
        rig.reaches("cpu", "idle")
        self.assertEqual(rig.summary()["worker_id"], ODD_NAME)
        miner = self.start()
        miner.earns("cpu")
        for metrics in (rig.ask("/metrics")[1], miner.ask("/metrics")[1]):
            checked = subprocess.run(
                ["promtool", "check", "metrics"], input=metrics, capture_output=True, text=True
            )
            self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, ""))
        self.assertRegex(metrics, r'zkrig_shares_total\{device="cpu",verdict="accepted"\} [1-9]')
        self.assertNotIn("zkrig_gpu_temperature_celsius{", metrics)

    def test_the_token_guards_all_but_the_probes(self) -> None:
        rig = self.start("--http-access-token", TOKEN)
        for path in ("/2/summary", "/1/summary", "/api.json", "/2/backends", "/metrics"):
            self.assertEqual([rig.ask(path, token)[0] for token in ("", "wrong", TOKEN)], [401, 403, 200])
        self.assertEqual(rig.ask("/healthz"), (200, "ok"))
        rig.until(lambda: rig.ask("/readyz") == (200, "ok"))
        self.assertEqual(rig.ask("/nothing", TOKEN)[0], 404)
        self.assertEqual(rig.ask("/metrics", TOKEN, "")[0], 405)
        self.assertEqual(rig.ask("/json_rpc", TOKEN, '{"method":"stop"}')[0], 403)
        self.pool.stop()
        rig.until(lambda: rig.ask("/readyz")[0] == 503)
        self.assertEqual(rig.ask("/healthz")[0], 200)
        self.assertNotIn(TOKEN, rig.log)

    def assert_answers_only(self, rig: Rig, hosts: tuple[str, ...], strangers: tuple[str, ...]) -> None:
        for headers in (*FOREIGN_PAGES, *({"Host": host} for host in strangers)):
            for method, path in (("GET", "/2/summary"), ("GET", "/metrics"), ("OPTIONS", "/2/summary")):
                status, text, given = rig.request(method, path, headers)
                self.assertEqual((status, given["Access-Control-Allow-Origin"]), (403, None), headers)
                self.assertIn("--http-access-token", json.loads(text)["error"])
            self.assertEqual(rig.request("GET", "/healthz", headers)[:2], (200, "ok"))
        for host in hosts:
            for more in ({}, {"Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}):
                status, _, given = rig.request("GET", "/metrics", {"Host": host, **more})
                self.assertEqual((status, given["Access-Control-Allow-Origin"]), (200, None), host)

    def test_without_a_token_it_is_not_for_web_pages(self) -> None:
        self.assert_answers_only(self.start(), LOOPBACK_HOSTS, NETWORK_HOSTS)

    def test_beyond_loopback_it_also_answers_to_addresses_and_private_names(self) -> None:
        rig = self.start("--http-host", "0.0.0.0")
        hosts = (*LOOPBACK_HOSTS, *NETWORK_HOSTS, socket.gethostname())
        self.assert_answers_only(rig, hosts, ("rig07.farm.example",))

    def test_with_a_token_a_dashboard_on_another_site_can_read_it(self) -> None:
        rig = self.start("--http-access-token", TOKEN)
        page = {"Host": "rig07.example", "Origin": "https://dash.example", "Sec-Fetch-Site": "cross-site"}
        for method, more, expected in (
            ("OPTIONS", {"Access-Control-Request-Headers": "authorization"}, 200),
            ("GET", {"Authorization": f"Bearer {TOKEN}"}, 200),
            ("GET", {"Authorization": "Bearer wrong"}, 403),
            ("GET", {}, 401),
        ):
            status, text, given = rig.request(method, "/2/summary", {**page, **more})
            self.assertEqual((status, given["Access-Control-Allow-Origin"]), (expected, "*"))
            self.assertEqual(given["Access-Control-Allow-Headers"], "Authorization, Content-Type")
            self.assertIn("POST", given["Access-Control-Allow-Methods"])
            self.assertEqual("hashrate" in text, (method, status) == ("GET", 200))

    def test_an_unrestricted_api_pauses_resumes_and_stops(self) -> None:
        rig = self.start("--http-access-token", TOKEN, "--http-no-restricted")

        def call(body: str) -> dict:
            return json.loads(rig.ask("/json_rpc", TOKEN, body)[1])

        def state() -> str:
            return next((it["state"] for it in rig.summary(TOKEN)["devices"]), "")

        self.assertEqual(call("{")["error"]["code"], -32700)
        self.assertEqual(call('{"method":"dance"}')["error"]["code"], -32601)
        self.assertEqual(
            call('{"method":"pause","id":7}'), {"jsonrpc": "2.0", "id": 7, "result": {"status": "OK"}}
        )
        rig.until(lambda: state() == "paused")
        self.assertTrue(rig.summary(TOKEN)["paused"])
        call('{"method":"resume"}')
        rig.until(lambda: state() == "proving")
        call('{"method":"stop"}')
        self.assertEqual(rig.child.wait(PATIENCE), 0)

    def test_silent_and_garbled_clients_keep_nobody_out(self) -> None:
        rig = self.start()
        rig.earns("cpu")
        for greeting in (b"", b"GET /2/sum", b"\x16\x03\x01\x00\r\n\r\n") * 10:
            client = socket.create_connection(("127.0.0.1", rig.port))
            self.addCleanup(client.close)
            client.sendall(greeting)
        rig.earns("cpu")
        rig.stop()

    def test_a_port_in_use_is_named(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as holder:
            rig = self.start("--http-port", holder.getsockname()[1])
            self.assertEqual(rig.child.wait(PATIENCE), 1)
        self.assertRegex(rig.log, "--http-port: cannot listen on .*in use")


class Logs(Case):
    def test_a_json_log_has_one_object_a_line(self) -> None:
        rig = self.start_rig("-o", self.start_pool().endpoint, "--log-format", "json", "-l", "rig.log")
        rig.logged(r'"shares_good":[1-9]')
        rig.stop()
        self.assertEqual((self.folder / "rig.log").read_text(), rig.log)
        entries = [json.loads(line) for line in rig.log.splitlines()]
        for entry in entries:
            self.assertRegex(entry["time"], r"^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$")
            self.assertTrue(entry["level"] and entry["message"])
        self.assertIn(
            f"shares: {entries[-1]['summary']['results']['shares_good']} accepted", entries[-2]["message"]
        )

    def test_a_full_disk_stops_no_work(self) -> None:
        rig = self.start_rig("-o", self.start_pool().endpoint, "-l", "/dev/full")
        rig.earns("cpu")
        rig.stop()
        self.assertEqual(rig.log.count("cannot write to the log file"), 1)

    def on_terminal(self, *flags: str, **variables: str) -> str:
        """Gives what a terminal of 80 by 24 is sent. The log file never gets an escape code."""
        screen, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        (self.folder / "rig.log").write_text("")
        rig = self.start_rig(
            "-o", self.start_pool().endpoint, "-l", "rig.log", *flags, stderr=terminal, **variables
        )
        os.close(terminal)
        rig.log_path, seen = self.folder / "rig.log", []

        def watch() -> None:
            with os.fdopen(screen, "rb", buffering=0) as source:
                try:
                    seen.extend(iter(lambda: source.read(4096), b""))
                except OSError:  # the other side has closed
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        rig.logged(r"^cpu .* proving ", 5)
        rig.stop()
        watcher.join(PATIENCE)
        self.assertNotIn("\x1b", rig.log)
        return b"".join(seen).decode()

    def test_a_terminal_gets_a_live_table(self) -> None:
        shown = self.on_terminal(TERM="xterm")
        self.assertIn("\x1b[32mproving", shown)
        redrawn = re.findall(r"(?s)\x1b\[\?7l(.*?)\x1b\[\?7h\x1b\[(\d+)A", shown)
        self.assertTrue(redrawn)
        for table, rows in redrawn:
            self.assertEqual(table.count("\n"), int(rows))
        self.assertNotRegex(self.on_terminal(TERM="xterm", NO_COLOR="1"), r"\x1b\[\d+m")
        self.assertNotIn("\x1b", self.on_terminal(TERM="dumb"))


class Manuals(unittest.TestCase):
    def complete(self, line: str) -> list[str]:
        script = """source <("$0" --bash-completion); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _zkrig zkrig "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        return subprocess.check_output(["bash", "-c", script, PROGRAM, *line.split(" ")], text=True).split()

    def test_bash_completes_commands_flags_and_choices(self) -> None:
        self.assertEqual(self.complete("zkrig ru"), ["run"])
        self.assertEqual(self.complete("zkrig run --tst"), ["--tstop", "--tstart"])
        self.assertEqual(self.complete("zkrig bench gro"), ["groth16", "groth16-bls12-381"])
        self.assertEqual(self.complete("zkrig run --log-format "), ["text", "json"])
        self.assertEqual(self.complete("zkrig prove circ"), [])

    def test_the_manual_page_has_every_flag_of_the_help(self) -> None:
        page = re.sub(r"\\f[BIR]|\\", "", subprocess.check_output([PROGRAM, "--man"], text=True))
        flags = re.findall(
            r"(?m)^ +(?:-\w, )?(--\S+)", subprocess.check_output([PROGRAM, "run", "-h"], text=True)
        )
        self.assertIn("--tstop", flags)
        for flag in flags:
            self.assertIn(flag, page)


if __name__ == "__main__":
    unittest.main()
