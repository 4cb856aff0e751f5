//! `zkrig run` against snarkVM's verifier.

use crate::{
    mining::{mine, Mining},
    pool::FLIGHT_TIME,
    puzzle::FULL_DEGREE,
    report::Report,
    zkrig::Zkrig,
};
use anyhow::{ensure, Result};
use std::time::Instant;

const LOW_TARGET: u64 = 2;
const HIGH_TARGET: u64 = 8;
/// There are four stages, so at least 100 shares.
const SHARES_PER_STAGE: usize = 25;
const SHARES_PER_SMALL_DEGREE: usize = 5;

pub fn check_miner(report: &mut Report, zkrig: &Zkrig) {
    report.record(
        "snarkVM accepts 100 shares from zkrig run, across changes of epoch and target",
        mine(zkrig, FULL_DEGREE, LOW_TARGET, follow_changes),
    );
    report.record(
        "snarkVM accepts shares from zkrig run at every smaller degree",
        mine(zkrig, 1, target_for(1), climb_degrees),
    );
}

fn follow_changes(mining: &mut Mining) -> Result<()> {
    let first_epoch = mining.session.epoch();
    let mut direct_shares = mine_new_epoch(mining)?;

    // Every stage outlasts the flight time, so that a change which was ignored cannot be excused.
    mining.session.set_target(HIGH_TARGET)?;
    mining.until_shares(SHARES_PER_STAGE, Instant::now() + FLIGHT_TIME)?;

    mining.session.set_target(LOW_TARGET)?;
    let settled = Instant::now() + FLIGHT_TIME;
    mining.until_shares(SHARES_PER_STAGE, settled)?;
    // An honest miner fails this once in 4^25 runs.
    let lowered = mining.accepted_since(settled).iter().any(|share| share.strength < HIGH_TARGET);
    ensure!(lowered, "every share still meets target {HIGH_TARGET}, which was lowered to {LOW_TARGET}");

    mining.session.next_epoch(FULL_DEGREE)?;
    direct_shares += mine_new_epoch(mining)?;

    ensure!(direct_shares > 0, "no share was mined the direct way, before an epoch's bases were built");
    for epoch in [first_epoch, mining.session.epoch()] {
        let counts = (mining.miner.began(epoch).len(), mining.miner.reached_full_rate(epoch).len());
        ensure!(counts == (1, 1), "epoch {epoch} should begin once and reach the full rate once, not {counts:?} times");
    }
    println!(
        "      {} shares accepted, {direct_shares} of them before the full rate; {} refused in flight; none invalid",
        mining.accepted.len(),
        mining.refused_in_flight
    );
    Ok(())
}

/// Mines well into the full rate, and gives the number of shares that came before it.
fn mine_new_epoch(mining: &mut Mining) -> Result<usize> {
    let full_rate = mining.until_full_rate()?;
    mining.until_shares(SHARES_PER_STAGE, full_rate + FLIGHT_TIME)?;
    Ok(mining.accepted_between(mining.session.epoch_began(), full_rate))
}

/// One miner meets degrees 1, 3, 7 ... 4095 in turn, an epoch for each.
fn climb_degrees(mining: &mut Mining) -> Result<()> {
    let mut degree = 1;
    loop {
        let full_rate = mining.until_full_rate()?;
        mining.until_shares(SHARES_PER_SMALL_DEGREE, full_rate)?;
        degree = 2 * degree + 1;
        if degree == FULL_DEGREE {
            return Ok(());
        }
        mining.session.set_target(target_for(degree))?;
        mining.session.next_epoch(degree)?;
    }
}

/// Keeps shares to a few a second, although attempts cost less at small degrees.
fn target_for(degree: u32) -> u64 {
    (4 * u64::from(FULL_DEGREE / degree)).min(256)
}
