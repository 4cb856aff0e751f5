//! snarkVM's prover against a pool: its solutions must be accepted, and tampered ones refused.

use crate::{
    client::{request, Client, Job},
    pool::Pool,
    puzzle::{self, Prover, Submission, FULL_DEGREE},
    report::Report,
    wire::{Verdict, MAX_LINE_BYTES, PROTOCOL},
    zkrig::Zkrig,
};
use anyhow::{ensure, Result};
use serde_json::{json, Value};
use std::{net::SocketAddr, thread};

const SMALL_DEGREE: u32 = 31;
/// The lowest at which a share can be weak, since snarkVM's attempts are slow.
const TARGET: u64 = 2;

/// Compressed points are named by x. 4^3 + 1 has no square root, and (2, 3) has order 6.
const OFF_CURVE_X: u8 = 4;
const LOW_ORDER_X: u8 = 2;

type Check = (&'static str, fn(&mut Trial) -> Result<()>);

/// Checks whose outcome depends on the proof, and so on the degree.
const PROOF_CHECKS: &[Check] = &[
    ("accepts snarkVM's solutions", |t| (0..3).try_for_each(|_| t.submit(&t.solve()?, Verdict::Accepted))),
    ("refuses a weak solution", |t| t.submit(&t.search(&t.job, Strength::Weak)?, Verdict::Weak)),
    ("refuses a changed nonce", |t| {
        t.submit(&Submission { nonce: puzzle::to_hex(&rand::random::<u64>())?, ..t.solve()? }, Verdict::Invalid)
    }),
    ("refuses another solution's commitment", |t| {
        t.submit(&Submission { commitment: t.solve()?.commitment, ..t.solve()? }, Verdict::Invalid)
    }),
    ("refuses another solution's proof", |t| {
        t.submit(&Submission { proof: t.solve()?.proof, ..t.solve()? }, Verdict::Invalid)
    }),
    ("refuses a solution for another block hash", |t| {
        let challenge = puzzle::random_challenge(t.job.challenge.epoch_number(), t.job.challenge.degree())?;
        t.submit(&t.search(&Job { challenge, ..t.job }, Strength::Enough)?, Verdict::Invalid)
    }),
    ("refuses a solution for another epoch", |t| {
        let challenge = puzzle::random_challenge(t.job.challenge.epoch_number() ^ 1, t.job.challenge.degree())?;
        t.submit(&t.search(&Job { challenge, ..t.job }, Strength::Enough)?, Verdict::Stale)
    }),
    ("refuses a duplicate, from any miner", |t| {
        let share = t.solve()?;
        t.submit(&share, Verdict::Accepted)?;
        t.submit(&share, Verdict::Duplicate)?;
        t.reconnect(Client::log_in)?;
        t.submit(&share, Verdict::Duplicate)
    }),
];

const PROTOCOL_CHECKS: &[Check] = &[
    ("refuses a solution for the miner's own address", |t| {
        let job = Job { address: t.client.name, ..t.job.clone() };
        t.submit(&t.search(&job, Strength::Enough)?, Verdict::Invalid)
    }),
    ("refuses a negated proof", |t| {
        let share = t.solve()?;
        let mut proof = hex::decode(&share.proof)?;
        proof[47] ^= 0x80;
        t.submit(&Submission { proof: hex::encode(proof), ..share }, Verdict::Invalid)
    }),
    ("refuses a proof at infinity", |t| {
        t.submit(&Submission { proof: "00".repeat(47) + "4000", ..t.solve()? }, Verdict::Invalid)
    }),
    ("ignores bytes after a commitment and a proof", |t| {
        let share = t.solve()?;
        let padded = Submission { commitment: share.commitment + "ff", proof: share.proof + "ff", ..share };
        t.submit(&padded, Verdict::Accepted)
    }),
    ("echoes every kind of request id", |t| {
        [json!(0), json!(u64::MAX), json!("i".repeat(36)), Value::Null]
            .into_iter()
            .try_for_each(|id| t.send(&t.edited(|r| r["id"] = id)?, Some(Verdict::Accepted)))
    }),
    ("hangs up on a commitment off the curve", |t| t.break_with(|r| r["params"][3] = json!(point(OFF_CURVE_X)))),
    ("hangs up on a commitment of low order", |t| t.break_with(|r| r["params"][3] = json!(point(LOW_ORDER_X)))),
    ("hangs up on a proof off the curve", |t| t.break_with(|r| r["params"][4] = json!(point(OFF_CURVE_X) + "00"))),
    ("hangs up on a proof of low order", |t| t.break_with(|r| r["params"][4] = json!(point(LOW_ORDER_X) + "00"))),
    ("hangs up on a short job id", |t| t.break_with(|r| r["params"][1] = json!("200100"))),
    ("hangs up on a short nonce", |t| t.break_with(|r| r["params"][2] = json!("00112233445566"))),
    ("hangs up on bad hex", |t| t.break_with(|r| r["params"][2] = json!("0x11223344556677"))),
    ("hangs up on a missing parameter", |t| t.break_with(|r| r["params"].as_array_mut().unwrap().truncate(4))),
    ("hangs up on an extra parameter", |t| t.break_with(|r| r["params"].as_array_mut().unwrap().push(json!("")))),
    ("hangs up on an unknown key", |t| t.break_with(|r| r["worker"] = json!("rig"))),
    ("hangs up on a missing version", |t| t.break_with(|r| _ = r.as_object_mut().unwrap().remove("jsonrpc"))),
    ("hangs up on an unknown method", |t| t.break_with(|r| r["method"] = json!("mining.ping"))),
    ("hangs up on an empty line", |t| t.send("", None)),
    ("hangs up on a second authorize", |t| {
        t.send(&request("mining.authorize", &json!([t.client.name.to_string(), ""])).to_string(), None)
    }),
    ("hangs up on a submit before authorize", |t| {
        t.reconnect(Client::connect)?;
        t.client.subscribe()?;
        t.break_with(|_| ())
    }),
    ("hangs up on a worker name that is no address", |t| {
        t.reconnect(Client::connect)?;
        t.client.subscribe()?;
        t.send(&request("mining.authorize", &json!([format!("{}.rig", t.client.name), ""])).to_string(), None)
    }),
    ("hangs up on another protocol version", |t| {
        t.reconnect(Client::connect)?;
        t.send(&request("mining.subscribe", &json!(["zkrig-interop", "AleoStratum/1.0.0", null])).to_string(), None)
    }),
    ("hangs up on a subscribe without its null", |t| {
        t.reconnect(Client::connect)?;
        t.send(&request("mining.subscribe", &json!(["zkrig-interop", PROTOCOL])).to_string(), None)
    }),
];

/// zkrig's pool allows longer lines than the real one.
const REAL_POOL_CHECKS: &[Check] =
    &[("hangs up on a long line", |t| t.break_with(|r| r["params"][0] = json!("a".repeat(MAX_LINE_BYTES))))];

fn point(x: u8) -> String {
    format!("{x:02x}{}", "00".repeat(47))
}

#[derive(PartialEq)]
enum Strength {
    Enough,
    Weak,
}

/// One check's connection. Each check has its own, so none sees a target that another has moved.
struct Trial<'a> {
    endpoint: SocketAddr,
    prover: &'a Prover,
    client: Client,
    job: Job,
}

impl<'a> Trial<'a> {
    fn begin(endpoint: SocketAddr, prover: &'a Prover) -> Result<Self> {
        let client = Client::log_in(endpoint)?;
        let job = client.job()?;
        ensure!(job.target == TARGET, "the pool's first target is {}, not {TARGET}", job.target);
        Ok(Self { endpoint, prover, client, job })
    }

    fn reconnect(&mut self, connect: fn(SocketAddr) -> Result<Client>) -> Result<()> {
        self.client.hang_up();
        self.client = connect(self.endpoint)?;
        Ok(())
    }

    fn solve(&self) -> Result<Submission> {
        self.search(&self.job, Strength::Enough)
    }

    fn search(&self, job: &Job, wanted: Strength) -> Result<Submission> {
        loop {
            let solution = self.prover.prove(&job.challenge, job.address, rand::random(), None)?;
            if (solution.to_target()? >= job.target) == (wanted == Strength::Enough) {
                return Submission::encode(job.challenge.epoch_number(), &solution);
            }
        }
    }

    /// A good share's request, after `edit`.
    fn edited(&self, edit: impl FnOnce(&mut Value)) -> Result<String> {
        let mut request = self.client.submit_request(&self.solve()?);
        edit(&mut request);
        Ok(request.to_string())
    }

    /// Expects a hang-up for a good share's request, after `edit`.
    fn break_with(&mut self, edit: impl FnOnce(&mut Value)) -> Result<()> {
        self.send(&self.edited(edit)?, None)
    }

    fn submit(&mut self, share: &Submission, expected: Verdict) -> Result<()> {
        self.send(&self.client.submit_request(share).to_string(), Some(expected))
    }

    /// No verdict means a hang-up.
    fn send(&mut self, line: &str, expected: Option<Verdict>) -> Result<()> {
        let describe = |verdict: Option<Verdict>| verdict.map_or("a hang-up".into(), |v| format!("{v:?}"));
        let found = self.client.verdict_on(line)?;
        ensure!(found == expected, "expected {}, got {}, for {line:.400}", describe(expected), describe(found));
        Ok(())
    }
}

fn run_checks(report: &mut Report, pool: &str, endpoint: SocketAddr, prover: &Prover, checks: &[Check]) {
    for (name, check) in checks {
        let outcome = Trial::begin(endpoint, prover).and_then(|mut trial| check(&mut trial));
        report.record(&format!("{pool} {name}"), outcome);
    }
}

/// Shows that the test pool refuses what it should, without which its approval of our miner would mean little.
pub fn check_test_pool(report: &mut Report) -> Result<()> {
    let mut pool = Pool::open(SMALL_DEGREE, TARGET)?;
    let endpoint = pool.endpoint()?;
    thread::spawn(move || loop {
        if let Ok(mut session) = pool.accept(|| true) {
            while session.poll().is_ok() {}
        }
    });
    let checks = [PROOF_CHECKS, PROTOCOL_CHECKS, REAL_POOL_CHECKS].concat();
    run_checks(report, "the test pool", endpoint, &puzzle::prover(SMALL_DEGREE)?, &checks);
    Ok(())
}

pub fn check_zkrig_pool(report: &mut Report, zkrig: &Zkrig) -> Result<()> {
    let all_checks = [PROOF_CHECKS, PROTOCOL_CHECKS].concat();
    for (degree, checks) in [(SMALL_DEGREE, &all_checks[..]), (FULL_DEGREE, PROOF_CHECKS)] {
        let name = format!("zkrig pool at degree {degree}");
        let prover = puzzle::prover(degree)?;
        let outcome = zkrig.pool(degree, TARGET)?.supervise(|process| {
            run_checks(report, &name, process.listening_on()?, &prover, checks);
            Ok(())
        });
        report.record(&format!("{name} starts, and stops cleanly"), outcome);
    }
    Ok(())
}
