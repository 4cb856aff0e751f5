// Fills index.html from the API. Workers choose their own names, so all text goes in as text nodes.
"use strict";

const REFRESH_MS = 2000;
const TIMEOUT_MS = 10000;
const MAX_ROWS = 200;
const RATE_WINDOW_MS = 30000;
const DAY_MS = 86400000;

// Each with what is said of it to a token that may not read the job's own reason.
const FAILURES = {
  bad_witness: ["bad witness", "its witness or input does not satisfy the circuit"],
  attempts: ["too many attempts", "it kept breaking the rigs that tried it"],
  deadline: ["deadline", "its deadline passed before it was proved"],
};

const select = (selector) => document.querySelector(selector);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Figures as text

const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const gibibytes = (bytes) => `${number(bytes / 2 ** 30)} GiB`;
const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

function duration(seconds) {
  if (seconds === null) return "–";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${number(seconds)} s`;
  if (seconds < 7200) return `${number(seconds / 60)} min`;
  return seconds < 172800 ? `${number(seconds / 3600)} h` : `${number(seconds / 86400)} days`;
}

const between = (start, end) => duration(Math.max(1, Math.round((Date.parse(end) - Date.parse(start)) / 1000)));

// Charts

// Proofs a minute at each sample but the first, over the window that ends there.
function rates(history) {
  let start = 0;
  return history.slice(1).map((sample, before) => {
    const time = Date.parse(sample.at);
    while (start < before && time - Date.parse(history[start].at) > RATE_WINDOW_MS) start++;
    const minutes = Math.max(1, time - Date.parse(history[start].at)) / 60000;
    return { time, minutes, value: (sample.proofs - history[start].proofs) / minutes };
  });
}

// A round number, at or above the value, whose half is whole.
function ceiling(value) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(Math.max(value, 1))));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= value);
}

function drawChart(svg, points) {
  const { width, height } = svg.getBoundingClientRect();
  const [left, right, top, bottom] = [48, width - 2, 8, height - 22];
  const most = ceiling(Math.max(0, ...points.map((point) => point.value)));
  const y = (value) => bottom - (value / most) * (bottom - top);
  const label = (text, x, baseline, anchor) => shape("text", { x, y: baseline, "text-anchor": anchor }, text);
  svg.replaceChildren();
  for (const value of [0, most / 2, most]) {
    svg.append(shape("line", { x1: left, x2: right, y1: y(value), y2: y(value) }));
    svg.append(label(number(value), left - 8, y(value) + 4, "end"));
  }
  if (points.length < 2) {
    svg.append(label("The first samples take a few seconds", (left + right) / 2, y(most * 0.7), "middle"));
    return;
  }
  const [first, last] = [points[0].time, points.at(-1).time];
  const x = (time) => left + ((time - first) / Math.max(1, last - first)) * (right - left);
  const line = points.map((point) => `${x(point.time)},${y(point.value)}`).join(" ");
  svg.append(
    shape("polygon", { points: `${left},${bottom} ${line} ${right},${bottom}` }),
    shape("polyline", { points: line }),
    label(clock(first), left, height - 4, "start"),
    label(clock(last), right, height - 4, "end"),
  );
}

// Tables

const cell = (text, className) => element("td", className, text);
const figure = (text) => cell(text, "number");
const count = (value, className = "") => cell(number(value), `number ${value ? className : "faint"}`);
const noted = (text, note, className) => element("td", className, text, element("small", "", note));

// Without words for an empty table, its section is hidden.
function fillTable(id, rows, ifEmpty) {
  const table = select(`#${id}`);
  const headings = table.rows[0].cells;
  for (const cells of rows) cells.forEach((each, column) => (each.dataset.label = headings[column].textContent.trim()));
  const notice = Object.assign(cell(ifEmpty ?? "", "faint"), { colSpan: headings.length });
  const shown = rows.length ? rows : [[notice]];
  table.tBodies[0].replaceChildren(...shown.map((cells) => element("tr", "", ...cells)));
  table.closest("section").hidden = !rows.length && !ifEmpty;
}

function fillPage(id, page, toRow, ifEmpty) {
  fillTable(id, page[id].map(toRow), ifEmpty);
  select(`#${id}-note`).textContent = page.next ? `${MAX_ROWS} are shown; /v1/${id} has all` : "";
}

const circuitRow = (circuit) => [
  cell(circuit.name),
  count(circuit.queued),
  count(circuit.running),
  count(circuit.done),
  count(circuit.failed, "bad"),
  figure(duration(circuit.mean_seconds)),
  figure(duration(circuit.mean_queue_seconds)),
  figure(duration(circuit.p50_within_seconds)),
  figure(duration(circuit.p95_within_seconds)),
];

const waitingRow = (circuit, now) => [
  cell(circuit.name),
  count(circuit.queued),
  figure(circuit.oldest_queued_at ? between(circuit.oldest_queued_at, now) : "–"),
  cell(circuit.waiting, "reason"),
];

function failureRow({ id, circuit, failure, reason, finished_at }, now) {
  const [name, meaning] = FAILURES[failure];
  const why = id ? noted(reason ?? meaning, `job ${id}`, "reason") : cell(meaning, "reason");
  return [cell(circuit), cell(name, "bad"), figure(`${between(finished_at, now)} ago`), why];
}

const benchRow = (bench, now) => [
  cell(bench.owner),
  bench.rig ? cell(bench.rig, "name") : cell("all its rigs", "faint"),
  cell(bench.until ? `for ${between(now, bench.until)}` : "for good", "bad"),
  cell(bench.reason, "reason"),
];

const devicesOf = (worker) => worker.details.devices ?? [];
const isGpu = (device) => device.id !== "cpu";

// One line for each model.
function describeDevices(devices) {
  const models = new Map();
  for (const device of devices) {
    const model = isGpu(device) ? `${device.name}, ${gibibytes(device.memory)}` : `CPU: ${device.name}`;
    models.set(model, (models.get(model) ?? 0) + 1);
  }
  return [...models].map(([model, copies]) => (copies > 1 ? `${copies} × ${model}` : model)).join("\n");
}

function stateCell(worker, now) {
  if (worker.benched_until?.startsWith("9999")) return cell("turned away", "bad");
  if (worker.benched_until) return cell(`benched for ${between(now, worker.benched_until)}`, "bad");
  return worker.jobs ? cell(`working on ${counted(worker.jobs, "job")}`, "good") : cell("idle", "faint");
}

const workerRow = (worker, now) => [
  cell(worker.name),
  cell(worker.owner, "name"),
  stateCell(worker, now),
  cell(describeDevices(devicesOf(worker)), "devices"),
  cell(worker.details.address ?? "", "faint"),
  count(worker.keys),
  figure(between(worker.joined_at, now)),
];

const accountRow = (account, now) => [
  cell(account.name),
  cell(account.owner, "name"),
  count(account.work),
  count(account.jobs),
  count(account.shares),
  count(account.bad_proofs, "bad"),
  figure(account.credited_at ? `${between(account.credited_at, now)} ago` : "–"),
];

function totalCell(total) {
  if (!total) return count(0);
  const shares = total.shares ? `, ${counted(total.shares, "share")}` : "";
  return noted(number(total.work), counted(total.jobs, "proof") + shares, "number");
}

// The last period is all time, so it has every owner.
function ownerRows(periods) {
  const byName = periods.map(({ totals }) => new Map(totals.map((total) => [total.name, total])));
  const owners = [...periods.at(-1).totals].sort((one, other) => other.work - one.work);
  return owners.map(({ name }) => [cell(name), ...byName.map((totals) => totalCell(totals.get(name)))]);
}

// The page

function showTiles({ circuits, now }, { workers, next }, rate) {
  const total = (state) => sum(circuits, (circuit) => circuit[state]);
  const oldest = circuits.map((circuit) => circuit.oldest_queued_at).filter(Boolean).sort()[0];
  const gpus = workers.flatMap(devicesOf).filter(isGpu).length;
  const tiles = [
    ["Proofs a minute", rate ? number(rate.value) : "–", rate ? `over ${duration(60 * rate.minutes)}` : "measuring"],
    ["Queued", number(total("queued")), oldest ? `the oldest for ${between(oldest, now)}` : "none waiting"],
    ["Running", number(total("running")), `on ${counted(workers.filter(({ jobs }) => jobs).length, "worker")}`],
    ["Done", number(total("done")), `${number(total("failed"))} failed`],
    ["Workers", number(workers.length) + (next ? "+" : ""), `with ${counted(gpus, "GPU")}`],
  ];
  const tile = ([name, value, note]) =>
    element("div", "", element("dt", "", name), element("dd", "", value), element("dd", "", note));
  select("#tiles").replaceChildren(...tiles.map(tile));
}

function show(status, workers, accounts, benches, ...periods) {
  const { now, history } = status;
  const rate = rates(history);
  workers.workers.sort((one, other) => one.owner.localeCompare(other.owner) || one.name.localeCompare(other.name));
  showTiles(status, workers, rate.at(-1));
  drawChart(select("#rate-chart"), rate);
  drawChart(select("#queue-chart"), history.map(({ at, queued }) => ({ time: Date.parse(at), value: queued })));
  const waiting = status.circuits.filter((circuit) => circuit.waiting);
  fillTable("waiting", waiting.map((circuit) => waitingRow(circuit, now)));
  fillPage("benches", benches, (bench) => benchRow(bench, now));
  fillTable("circuits", status.circuits.map(circuitRow), "None yet. zkrig submit registers one.");
  fillTable("failures", status.failures.map((failure) => failureRow(failure, now)));
  fillPage("workers", workers, (worker) => workerRow(worker, now), "None. Start zkrig run on a rig.");
  fillTable("owners", ownerRows(periods), "None yet.");
  fillPage("accounts", accounts, (account) => accountRow(account, now), "None yet.");
}

async function get(path) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`v1/${path}`, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error.message), { code: body.error.code });
  return body;
}

function setLink(text, isBad) {
  select("#link").textContent = text;
  select("#link").className = isBad ? "bad" : "";
  select("main").classList.toggle("stale", isBad);
}

function askForToken(wasWrong) {
  sessionStorage.removeItem("token");
  setLink("", false);
  select("#refusal").hidden = !wasWrong;
  select("main").hidden = true;
  select("#login").hidden = false;
  select("#token").focus();
}

async function refresh() {
  try {
    const status = await get("status");
    const day = (daysAgo) => new Date(Date.parse(status.now) - daysAgo * DAY_MS).toISOString().slice(0, 10);
    const lists = ["workers", "accounts", "benches"].map((list) => `${list}?limit=${MAX_ROWS}`);
    const periods = [`totals?from=${day(0)}`, `totals?from=${day(29)}`, "totals"];
    const rest = await Promise.all([...lists, ...periods].map(get));
    select("main").hidden = false;
    show(status, ...rest);
    setLink(`Version ${status.version}, updated ${clock(status.now)}`, false);
  } catch (error) {
    if (error.code === "no_token" || error.code === "wrong_token") {
      askForToken(error.code === "wrong_token");
      return;
    }
    setLink(error.code ? error.message : "The pool does not answer", true);
  }
  setTimeout(refresh, REFRESH_MS);
}

select("#login").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", select("#token").value.trim());
  select("#token").value = "";
  select("#login").hidden = true;
  refresh();
});

refresh();
