//! `zkrig run` at work for the test pool, where any share refused without excuse is a failure.

use crate::{
    pool::{Pool, Session, Share},
    wire::Verdict,
    zkrig::{Process, Zkrig},
};
use anyhow::{ensure, Context, Result};
use std::time::{Duration, Instant};

/// Only stops a miner that has stalled: speed is measured elsewhere.
const STAGE_LIMIT: Duration = Duration::from_secs(400);

pub struct Mining<'a> {
    pub session: Session<'a>,
    pub miner: &'a Process,
    /// In order of arrival.
    pub accepted: Vec<Share>,
    pub refused_in_flight: usize,
}

/// Starts a pool and a miner, and runs `work` once the miner has logged in.
pub fn mine<T>(zkrig: &Zkrig, degree: u32, target: u64, work: impl FnOnce(&mut Mining) -> Result<T>) -> Result<T> {
    let mut pool = Pool::open(degree, target)?;
    zkrig.run(pool.endpoint()?)?.supervise(|miner| {
        let session = pool.accept(|| miner.may_be_starting())?;
        work(&mut Mining { session, miner, accepted: Vec::new(), refused_in_flight: 0 })
    })
}

impl Mining<'_> {
    pub fn accepted_since(&self, time: Instant) -> &[Share] {
        &self.accepted[self.accepted.partition_point(|share| share.arrived < time)..]
    }

    pub fn accepted_between(&self, start: Instant, end: Instant) -> usize {
        self.accepted_since(start).len() - self.accepted_since(end).len()
    }

    /// Serves the miner until `look` finds something.
    pub fn until<T>(&mut self, goal: &str, look: impl Fn(&Self) -> Option<T>) -> Result<T> {
        let context = format!("in epoch {}, waiting for {goal}", self.session.epoch());
        let deadline = Instant::now() + STAGE_LIMIT;
        loop {
            if let Some(found) = look(self) {
                return Ok(found);
            }
            ensure!(Instant::now() < deadline, "{context}: gave up after {STAGE_LIMIT:?}");
            self.serve().with_context(|| context.clone())?;
        }
    }

    /// Gives the arrival of the last of the first `count` shares accepted from `since` on.
    pub fn until_shares(&mut self, count: usize, since: Instant) -> Result<Instant> {
        self.until(&format!("{count} shares"), |mining| Some(mining.accepted_since(since).get(count - 1)?.arrived))
    }

    pub fn until_full_rate(&mut self) -> Result<Instant> {
        self.until("the full rate", |mining| mining.miner.reached_full_rate(mining.session.epoch()).first().copied())
    }

    fn serve(&mut self) -> Result<()> {
        match self.session.poll()? {
            Some(share) if share.verdict == Verdict::Accepted => self.accepted.push(share),
            Some(share) => {
                let (verdict, job) = (share.verdict, self.session.describe_job()?);
                ensure!(share.in_flight, "a share not in flight at a change was {verdict:?}: {}; {job}", share.line);
                self.refused_in_flight += 1;
            }
            None => {}
        }
        Ok(())
    }
}
