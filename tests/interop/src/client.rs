//! A stratum client that reads a pool's lines with the stock prover's JSON-RPC decoder.

use crate::{
    puzzle::{self, Address, Challenge, Submission},
    wire::{Connection, Incoming, Verdict, PROTOCOL},
};
use anyhow::{bail, ensure, Context, Result};
use json_rpc_types::{Request, Response};
use serde_json::{json, Value};
use std::{
    net::{SocketAddr, TcpStream},
    time::{Duration, Instant},
};

const PATIENCE: Duration = Duration::from_secs(30);

/// What the pool asks for. Shares are made for the pool's address, not the miner's.
#[derive(Clone)]
pub struct Job {
    pub address: Address,
    pub challenge: Challenge,
    pub target: u64,
}

pub struct Client {
    connection: Connection,
    pub name: Address,
    pool: Option<Address>,
    challenge: Option<Challenge>,
    target: Option<u64>,
}

enum Message {
    Notification,
    Reply(Response<Value, ()>),
    HangUp,
}

pub fn request(method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params, "id": 1})
}

impl Client {
    pub fn connect(endpoint: SocketAddr) -> Result<Self> {
        let connection = Connection::new(TcpStream::connect(endpoint)?)?;
        Ok(Self { connection, name: puzzle::random_address()?, pool: None, challenge: None, target: None })
    }

    /// Connects, subscribes, authorizes, and waits for the first job.
    pub fn log_in(endpoint: SocketAddr) -> Result<Self> {
        let mut client = Self::connect(endpoint)?;
        client.subscribe()?;
        let authorized = client.result_of(&request("mining.authorize", &json!([client.name.to_string(), ""])))?;
        ensure!(authorized == true, "authorize gave {authorized}");
        let deadline = Instant::now() + PATIENCE;
        while client.challenge.is_none() {
            ensure!(matches!(client.receive(deadline)?, Message::Notification), "no job followed authorize");
        }
        Ok(client)
    }

    pub fn subscribe(&mut self) -> Result<()> {
        let result = self.result_of(&request("mining.subscribe", &json!(["zkrig-interop", PROTOCOL, null])))?;
        let (_session, _prefix, pool): ((), (), String) = serde_json::from_value(result)?;
        self.pool = Some(pool.parse().with_context(|| format!("the pool's address {pool:?}"))?);
        Ok(())
    }

    pub fn hang_up(&self) {
        self.connection.hang_up();
    }

    pub fn job(&self) -> Result<Job> {
        Ok(Job {
            address: self.pool.context("not subscribed")?,
            challenge: self.challenge.clone().context("the pool sent no job")?,
            target: self.target.context("the pool sent a job before any target")?,
        })
    }

    pub fn submit_request(&self, share: &Submission) -> Value {
        request("mining.submit", &json!([self.name.to_string(), share.job, share.nonce, share.commitment, share.proof]))
    }

    /// Sends a line that should get a verdict, and gives none if the pool hangs up without a reply.
    pub fn verdict_on(&mut self, line: &str) -> Result<Option<Verdict>> {
        let Some(reply) = self.call(line)? else { return Ok(None) };
        match reply.payload {
            Ok(Value::Bool(true)) => Ok(Some(Verdict::Accepted)),
            Ok(other) => bail!("the pool answered {other}"),
            Err(error) => Verdict::from_code(error.code.code()).map(Some).with_context(|| format!("{error:?}")),
        }
    }

    fn result_of(&mut self, request: &Value) -> Result<Value> {
        match self.call(&request.to_string())?.map(|reply| reply.payload) {
            Some(Ok(result)) => Ok(result),
            Some(Err(error)) => bail!("the pool answered {request} with {error:?}"),
            None => bail!("the pool hung up on {request}"),
        }
    }

    /// The reply must carry the request's id, or 0 if it had none.
    fn call(&mut self, line: &str) -> Result<Option<Response<Value, ()>>> {
        let sent: Value = serde_json::from_str(line).unwrap_or_default();
        let id = if sent["id"].is_null() { json!(0) } else { sent["id"].clone() };
        self.connection.send(line)?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.receive(deadline)? {
                Message::Notification => {}
                Message::Reply(reply) if json!(reply.id) == id => return Ok(Some(reply)),
                Message::Reply(reply) => bail!("request {id} got {reply:?}"),
                Message::HangUp => return Ok(None),
            }
        }
    }

    fn receive(&mut self, deadline: Instant) -> Result<Message> {
        match self.connection.receive(deadline.saturating_duration_since(Instant::now()))? {
            Incoming::Line(line) => self.decode(&line.text).with_context(|| format!("in {:?}", line.text)),
            Incoming::Silence => bail!("the pool neither answered nor hung up within {PATIENCE:?}"),
            Incoming::HangUp => Ok(Message::HangUp),
        }
    }

    fn decode(&mut self, line: &str) -> Result<Message> {
        if serde_json::from_str::<Value>(line)?.get("method").is_none() {
            return Ok(Message::Reply(serde_json::from_str(line)?));
        }
        let notification: Request<Value, String> = serde_json::from_str(line)?;
        ensure!(notification.is_notification(), "a notification has an id");
        let params = notification.params.context("no params")?;
        match notification.method.as_str() {
            "mining.set_target" => self.target = Some(serde_json::from_value::<(u64,)>(params)?.0),
            "mining.notify" => {
                let (job, challenge, _address, _clean): (String, String, (), bool) = serde_json::from_value(params)?;
                let challenge: Challenge = puzzle::from_hex(&challenge)?;
                ensure!(job == puzzle::to_hex(&challenge.epoch_number())?, "the job id is not the epoch");
                self.challenge = Some(challenge);
            }
            _ => bail!("unknown method"),
        }
        Ok(Message::Notification)
    }
}
