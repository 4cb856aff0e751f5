//! A test pool for one miner at a time: the real pool's rules, on snarkVM's verifier.
//!
//! Whatever the real pool would hang up on is an error here, and dropping the `Session` hangs up.
//! Unlike the real pool, it never forgets a nonce, and its caller sets the epochs and targets.

use crate::{
    puzzle::{self, Address, Challenge, Solution, Submission, VerifyingKey},
    wire::{Connection, Incoming, Line, Verdict, PROTOCOL},
};
use anyhow::{bail, ensure, Context, Result};
use json_rpc_types::{Id, Request};
use serde::de::DeserializeOwned;
use serde_json::{json, Value};
use std::{
    collections::HashSet,
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    thread,
    time::{Duration, Instant},
};

/// A share that arrives this soon after a change may have been found before the miner heard of it.
pub const FLIGHT_TIME: Duration = Duration::from_secs(3);
const LOGIN_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(180);
/// The real pool waits 15 s. This is shorter than an epoch's bases take to build, so a miner that
/// started again at each repeat would never reach its full rate.
const REPEAT_INTERVAL: Duration = Duration::from_secs(1);

pub struct Share {
    pub verdict: Verdict,
    /// Refused, but valid under an epoch and a target that were in force within `FLIGHT_TIME`.
    pub in_flight: bool,
    /// The highest target that it meets.
    pub strength: u64,
    pub arrived: Instant,
    /// The request as it came, for reproducing a failure.
    pub line: String,
}

/// A setting, and those it replaced with the time when each was.
struct History<T> {
    current: T,
    past: Vec<(T, Instant)>,
}

impl<T> History<T> {
    fn new(current: T) -> Self {
        Self { current, past: Vec::new() }
    }

    fn replace(&mut self, next: T) {
        self.past.push((std::mem::replace(&mut self.current, next), Instant::now()));
    }

    /// The values that a share arriving at `time` may honestly have been made for.
    fn in_force_near(&self, time: Instant) -> impl Iterator<Item = &T> {
        let recent = self.past.iter().filter(move |(_, ended)| time < *ended + FLIGHT_TIME);
        recent.map(|(value, _)| value).chain([&self.current])
    }
}

pub struct Pool {
    listener: TcpListener,
    address: Address,
    key: VerifyingKey,
    challenge: History<Challenge>,
    target: History<u64>,
    seen: HashSet<(u32, u64)>,
}

impl Pool {
    /// Listens on a free loopback port.
    pub fn open(degree: u32, target: u64) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            listener,
            address: puzzle::random_address()?,
            key: puzzle::verifying_key()?,
            // Two bytes that differ, so that a job id in the wrong byte order shows.
            challenge: History::new(puzzle::random_challenge(0x0120, degree)?),
            target: History::new(target),
            seen: HashSet::new(),
        })
    }

    pub fn endpoint(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Waits for a miner while `keep_waiting` allows, logs it in, and gives it the target and the job.
    pub fn accept(&mut self, keep_waiting: impl Fn() -> bool) -> Result<Session<'_>> {
        let stream = loop {
            match self.listener.accept() {
                Ok((stream, _)) => break stream,
                Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(5)),
                Err(error) => return Err(error.into()),
            }
            ensure!(keep_waiting(), "no miner connected");
        };
        let now = Instant::now();
        let connection = Connection::new(stream)?;
        let mut session = Session { pool: self, connection, epoch_began: now, notified: now, heard: now };
        session.log_in()?;
        Ok(session)
    }

    /// The real pool's checks, in its order.
    fn judge(&mut self, epoch: u32, solution: &Solution, line: &Line) -> Result<Share> {
        let arrived = line.arrived;
        let strength = solution.to_target()?;
        let fresh = self.seen.insert((epoch, solution.nonce()));
        let verdict = if epoch != self.challenge.current.epoch_number() {
            Verdict::Stale
        } else if !fresh {
            Verdict::Duplicate
        } else if strength < self.target.current {
            Verdict::Weak
        } else if self.verifies(solution, &self.challenge.current) {
            Verdict::Accepted
        } else {
            Verdict::Invalid
        };
        let in_flight = matches!(verdict, Verdict::Stale | Verdict::Weak)
            && fresh
            && self.target.in_force_near(arrived).any(|target| strength >= *target)
            && self.challenge.in_force_near(arrived).any(|c| c.epoch_number() == epoch && self.verifies(solution, c));
        Ok(Share { verdict, in_flight, strength, arrived, line: line.text.clone() })
    }

    fn verifies(&self, solution: &Solution, challenge: &Challenge) -> bool {
        solution.verify(&self.key, challenge, 0).unwrap_or(false)
    }
}

pub struct Session<'a> {
    pool: &'a mut Pool,
    connection: Connection,
    epoch_began: Instant,
    notified: Instant,
    heard: Instant,
}

impl Session<'_> {
    pub fn epoch(&self) -> u32 {
        self.pool.challenge.current.epoch_number()
    }

    /// The address and challenge that shares are made for, for reproducing a failure.
    pub fn describe_job(&self) -> Result<String> {
        Ok(format!("address {}, challenge {}", self.pool.address, puzzle::to_hex(&self.pool.challenge.current)?))
    }

    /// When the miner was first told of this epoch.
    pub fn epoch_began(&self) -> Instant {
        self.epoch_began
    }

    pub fn next_epoch(&mut self, degree: u32) -> Result<()> {
        self.pool.challenge.replace(puzzle::random_challenge(self.epoch() + 1, degree)?);
        self.epoch_began = Instant::now();
        self.send_job()
    }

    pub fn set_target(&mut self, target: u64) -> Result<()> {
        self.pool.target.replace(target);
        self.send_target()
    }

    /// Repeats the job if that is due, then judges and answers a share if one comes before the next repeat.
    pub fn poll(&mut self) -> Result<Option<Share>> {
        if self.notified.elapsed() >= REPEAT_INTERVAL {
            self.send_job()?;
        }
        match self.connection.receive(REPEAT_INTERVAL.saturating_sub(self.notified.elapsed()))? {
            Incoming::Line(line) => self.answer(&line).map(Some).with_context(|| format!("in {:?}", line.text)),
            Incoming::Silence if self.heard.elapsed() < IDLE_TIMEOUT => Ok(None),
            Incoming::Silence => bail!("the miner said nothing for {IDLE_TIMEOUT:?}"),
            Incoming::HangUp => bail!("the miner hung up"),
        }
    }

    fn log_in(&mut self) -> Result<()> {
        let (id, (_agent, protocol, _session)): (_, (String, String, Option<String>)) =
            self.expect("mining.subscribe")?;
        ensure!(protocol == PROTOCOL, "the miner speaks {protocol:?}");
        self.send(&json!({"jsonrpc": "2.0", "result": [null, null, self.pool.address.to_string()], "id": id}))?;

        let (id, [name, _password]): (_, [String; 2]) = self.expect("mining.authorize")?;
        name.parse::<Address>().with_context(|| format!("worker name {name:?}"))?;
        self.send(&json!({"jsonrpc": "2.0", "result": true, "id": id}))?;

        self.send_target()?;
        self.epoch_began = Instant::now();
        self.send_job()
    }

    fn expect<P: DeserializeOwned>(&mut self, method: &str) -> Result<(Id, P)> {
        match self.connection.receive(LOGIN_TIMEOUT)? {
            Incoming::Line(line) => parse_request(&line, method).with_context(|| format!("in {:?}", line.text)),
            Incoming::Silence => bail!("no {method} within {LOGIN_TIMEOUT:?}"),
            Incoming::HangUp => bail!("the miner hung up before {method}"),
        }
    }

    fn answer(&mut self, line: &Line) -> Result<Share> {
        self.heard = line.arrived;
        let (id, [_name, job, nonce, commitment, proof]): (_, [String; 5]) = parse_request(line, "mining.submit")?;
        let (epoch, solution) = Submission { job, nonce, commitment, proof }.decode(self.pool.address)?;
        let share = self.pool.judge(epoch, &solution, line)?;
        self.send(&match share.verdict.refusal() {
            None => json!({"jsonrpc": "2.0", "result": true, "id": id}),
            Some(text) => json!({"jsonrpc": "2.0", "error": {"code": share.verdict as i64, "message": text}, "id": id}),
        })?;
        Ok(share)
    }

    fn send_target(&mut self) -> Result<()> {
        self.send(&json!({"jsonrpc": "2.0", "method": "mining.set_target", "params": [self.pool.target.current]}))
    }

    fn send_job(&mut self) -> Result<()> {
        let params = json!([puzzle::to_hex(&self.epoch())?, puzzle::to_hex(&self.pool.challenge.current)?, null, true]);
        self.notified = Instant::now();
        self.send(&json!({"jsonrpc": "2.0", "method": "mining.notify", "params": params}))
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        self.connection.send(&message.to_string())
    }
}

/// `Request` refuses unknown keys and a missing version; `P`, a tuple or array, fixes the parameter count.
fn parse_request<P: DeserializeOwned>(line: &Line, method: &str) -> Result<(Id, P)> {
    let request: Request<Value, String> = serde_json::from_str(&line.text)?;
    ensure!(request.method == method, "expected {method}");
    let params = serde_json::from_value(request.params.context("no params")?)?;
    Ok((request.id.unwrap_or(Id::Num(0)), params))
}
