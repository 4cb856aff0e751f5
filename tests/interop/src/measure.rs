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
const STATUS_WINDOW: Duration = Duration::from_secs(60);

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
    row("Rate shown at the end (credited against it)", shown(rates.shown.headline), "within 10%");
    row("Rate shown at the end for the last minute", shown(rates.shown.over_window), "within 10%");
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
    shown: Status,
}

fn compare_rates(mining: &mut Mining) -> Result<Rates> {
    let mut degree = FULL_DEGREE;
    let mut start = mining.until_full_rate()?;
    let trial = mining.until_shares(TRIAL_SHARES, start)? - start;
    if trial.mul_f64(RATE_SHARES as f64 / TRIAL_SHARES as f64) > RATE_TIME_LIMIT {
        degree = SMALLER_DEGREE;
        mining.session.next_epoch(degree)?;
        start = mining.until_full_rate()?;
    }

    // The count ends at a status line, and is long enough to hold the whole of that line's longer average.
    let enough = mining.until_shares(RATE_SHARES, start)?.max(start + STATUS_WINDOW);
    let first_status_after =
        |mining: &Mining| mining.miner.search(Status::parse).into_iter().find(|status| status.arrived >= enough);
    let shown = mining.until("a status line", first_status_after)?;
    mining.until_shares(1, shown.arrived)?;

    let shares = mining.accepted_between(start, shown.arrived);
    let credited = (shares as u64 * RATE_TARGET) as f64 / (shown.arrived - start).as_secs_f64();
    Ok(Rates { degree, shares, credited, shown })
}

struct Status {
    arrived: Instant,
    headline: f64,
    over_window: f64,
}

impl Status {
    /// Reads "... 120.0 attempts/s (60 s: 118.5, ...".
    fn parse(line: &Line) -> Option<Self> {
        let (before, after) = line.text.split_once(&format!(" attempts/s ({} s: ", STATUS_WINDOW.as_secs()))?;
        Some(Self {
            arrived: line.arrived,
            headline: before.rsplit(' ').next()?.parse().ok()?,
            over_window: after.split(',').next()?.parse().ok()?,
        })
    }
}
