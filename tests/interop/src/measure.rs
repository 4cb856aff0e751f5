//! Measures `zkrig run` from outside, as a pool sees it, and prints a Markdown table.

use crate::{
    mining::{mine, Mining},
    pool::FLIGHT_TIME,
    puzzle::FULL_DEGREE,
    wire::Line,
    zkrig::Zkrig,
};
use anyhow::{Context, Result};
use std::time::{Duration, Instant};

/// The real pool's first target, at which shares take little of the miner's time.
const USUAL_TARGET: u64 = 512;
const EPOCH_CHANGES: usize = 3;

const RATE_SHARES: usize = 1000;
const RATE_TARGET: u64 = 8;
/// If this many shares show that the full degree would overrun the limit, the smaller one is used.
const TRIAL_SHARES: usize = 50;
const RATE_TIME_LIMIT: Duration = Duration::from_secs(240);
const SMALLER_DEGREE: u32 = 1023;

pub fn print_table(zkrig: &Zkrig) -> Result<()> {
    eprintln!("timing changes of epoch");
    let epochs = mine(zkrig, FULL_DEGREE, USUAL_TARGET, time_epochs)?;
    eprintln!("counting {RATE_SHARES} shares");
    let rates = mine(zkrig, FULL_DEGREE, RATE_TARGET, compare_rates)?;

    let slowest = |pick: fn(&EpochStart) -> Duration| epochs.changes.iter().map(pick).max().unwrap_or_default();
    let millis = |time: Duration| format!("{} ms", time.as_millis());
    let seconds = |time: Duration| format!("{:.1} s", time.as_secs_f64());
    let row = |what: &str, value: String, goal: &str| println!("| {what} | {value} | {goal} |");
    let change = format!("New epoch (slowest of {EPOCH_CHANGES})");
    let rate = format!("{} shares at degree {} and target {RATE_TARGET}", rates.shares, rates.degree);
    let shown = |rate: f64| format!("{rate:.1}/s ({:+.1}%)", 100.0 * (rates.credited / rate - 1.0));

    println!("| Measure | Value | Goal |\n| --- | ---: | ---: |");
    row("First job to first attempt done", millis(epochs.first.first_attempt), "250 ms");
    row("First job to full rate", seconds(epochs.first.full_rate), "10 s");
    row(&format!("{change} to first attempt done"), millis(slowest(|start| start.first_attempt)), "250 ms");
    row(&format!("{change} to full rate"), seconds(slowest(|start| start.full_rate)), "10 s");
    row("New epoch to first share at target 1, opened and checked", millis(epochs.first_share), "");
    row("Peak resident memory", format!("{:.0} MB", epochs.peak_bytes as f64 / 1e6), "200 MB");
    row(&format!("Rate credited by the pool, over {rate}"), format!("{:.1}/s", rates.credited), "");
    row("Rate shown in the last status line (credited against it)", shown(rates.last_shown), "within 10%");
    row("Mean of the status lines over those shares (credited against it)", shown(rates.mean_shown), "within 10%");
    Ok(())
}

/// Times from sending an epoch's first notify to reading the miner's log lines.
struct EpochStart {
    first_attempt: Duration,
    full_rate: Duration,
}

struct Epochs {
    first: EpochStart,
    changes: Vec<EpochStart>,
    first_share: Duration,
    peak_bytes: u64,
}

fn time_epochs(mining: &mut Mining) -> Result<Epochs> {
    let first = time_epoch_start(mining)?;
    let mut changes = Vec::new();
    for _ in 0..EPOCH_CHANGES {
        mining.session.next_epoch(FULL_DEGREE)?;
        changes.push(time_epoch_start(mining)?);
    }

    // The job goes first, so that the miner is not set to opening every attempt of the old epoch.
    mining.session.next_epoch(FULL_DEGREE)?;
    mining.session.set_target(1)?;
    let began = mining.session.epoch_began();
    let first_share = mining.until_shares(1, began)? - began;

    // The peak should include openings made while the bases are being built, and after.
    mining.session.set_target(RATE_TARGET)?;
    let full_rate = mining.until_full_rate()?;
    mining.until_shares(5, full_rate)?;
    Ok(Epochs { first, changes, first_share, peak_bytes: mining.miner.peak_resident_bytes()? })
}

fn time_epoch_start(mining: &mut Mining) -> Result<EpochStart> {
    let began = mining.session.epoch_began();
    let full_rate = mining.until_full_rate()?;
    let first_attempt = mining.miner.began(mining.session.epoch()).pop().context("no first attempt was logged")?;

    // A share keeps the connection open, and the pause lets the next change find the miner at its usual work.
    mining.session.set_target(RATE_TARGET)?;
    mining.until_shares(1, full_rate)?;
    mining.session.set_target(USUAL_TARGET)?;
    let settled = Instant::now() + FLIGHT_TIME;
    mining.until("the miner to settle", |_| (Instant::now() >= settled).then_some(()))?;
    Ok(EpochStart { first_attempt: first_attempt - began, full_rate: full_rate - began })
}

/// In attempts a second.
struct Rates {
    degree: u32,
    shares: usize,
    credited: f64,
    last_shown: f64,
    mean_shown: f64,
}

fn compare_rates(mining: &mut Mining) -> Result<Rates> {
    let mut degree = FULL_DEGREE;
    let mut full_rate = mining.until_full_rate()?;
    let trial = mining.until_shares(TRIAL_SHARES, full_rate)? - full_rate;
    if trial.mul_f64(RATE_SHARES as f64 / TRIAL_SHARES as f64) > RATE_TIME_LIMIT {
        degree = SMALLER_DEGREE;
        mining.session.next_epoch(degree)?;
        full_rate = mining.until_full_rate()?;
    }

    // The count runs from one status line to another. Each line covers the time since the one before,
    // so their mean is for the same span, however the machine's speed has varied.
    let start = until_status(mining, full_rate)?.arrived;
    let enough = mining.until_shares(RATE_SHARES, start)?;
    let last = until_status(mining, enough)?;
    mining.until_shares(1, last.arrived)?;

    let shares = mining.accepted_between(start, last.arrived);
    let shown: Vec<f64> = statuses_after(mining, start).filter(|s| s.arrived <= last.arrived).map(|s| s.rate).collect();
    Ok(Rates {
        degree,
        shares,
        credited: (shares as u64 * RATE_TARGET) as f64 / (last.arrived - start).as_secs_f64(),
        last_shown: last.rate,
        mean_shown: shown.iter().sum::<f64>() / shown.len() as f64,
    })
}

struct Status {
    arrived: Instant,
    rate: f64,
}

fn parse_status(line: &Line) -> Option<Status> {
    let rate = line.text.split_once(" attempts/s (")?.0.rsplit(' ').next()?.parse().ok()?;
    Some(Status { arrived: line.arrived, rate })
}

fn statuses_after(mining: &Mining, time: Instant) -> impl Iterator<Item = Status> {
    mining.miner.search(parse_status).into_iter().filter(move |status| status.arrived > time)
}

fn until_status(mining: &mut Mining, after: Instant) -> Result<Status> {
    mining.until("a status line", |mining| statuses_after(mining, after).next())
}
