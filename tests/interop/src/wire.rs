//! AleoStratum/2.0.0's framing and share verdicts.

use anyhow::{bail, Result};
use std::{
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    net::{Shutdown, TcpStream},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

pub const PROTOCOL: &str = "AleoStratum/2.0.0";
pub const MAX_LINE_BYTES: usize = 4096;

/// A pool's answer to a well-formed share. A refusal's number is its JSON-RPC error code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Accepted,
    Invalid = 20,
    Stale = 21,
    Duplicate = 22,
    Weak = 23,
}

impl Verdict {
    pub fn from_code(code: i64) -> Option<Self> {
        [Self::Invalid, Self::Stale, Self::Duplicate, Self::Weak].into_iter().find(|verdict| *verdict as i64 == code)
    }

    /// The real pool's error message; an accepted share has none.
    pub fn refusal(self) -> Option<&'static str> {
        match self {
            Self::Accepted => None,
            Self::Invalid => Some("Invalid proof"),
            Self::Stale => Some("Stale solution"),
            Self::Duplicate => Some("Duplicate nonce"),
            Self::Weak => Some("Difficulty target not met"),
        }
    }
}

pub struct Line {
    pub text: String,
    pub arrived: Instant,
}

pub enum Incoming {
    Line(Line),
    Silence,
    HangUp,
}

/// A thread reads ahead, so a line's time of arrival is true even while earlier ones wait to be verified.
/// Dropping the connection hangs up.
pub struct Connection {
    stream: TcpStream,
    lines: Receiver<Result<Line>>,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        let reader = BufReader::new(stream.try_clone()?);
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || forward_lines(reader, &sender));
        Ok(Self { stream, lines })
    }

    pub fn send(&mut self, line: &str) -> Result<()> {
        Ok(self.stream.write_all(format!("{line}\n").as_bytes())?)
    }

    pub fn receive(&mut self, patience: Duration) -> Result<Incoming> {
        match self.lines.recv_timeout(patience) {
            Ok(line) => line.map(Incoming::Line),
            Err(RecvTimeoutError::Timeout) => Ok(Incoming::Silence),
            Err(RecvTimeoutError::Disconnected) => Ok(Incoming::HangUp),
        }
    }

    pub fn hang_up(&self) {
        // Fails only if the peer has already gone.
        self.stream.shutdown(Shutdown::Both).ok();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.hang_up();
    }
}

fn forward_lines(mut reader: impl BufRead, sender: &Sender<Result<Line>>) {
    while let Some(line) = read_line(&mut reader).transpose() {
        let broken = line.is_err();
        if sender.send(line).is_err() || broken {
            return;
        }
    }
}

/// Gives nothing once the peer has hung up.
fn read_line(reader: &mut impl BufRead) -> Result<Option<Line>> {
    let mut text = String::new();
    match reader.take(MAX_LINE_BYTES as u64 + 1).read_line(&mut text) {
        Ok(0) => Ok(None),
        Ok(_) if text.pop() == Some('\n') => Ok(Some(Line { text, arrived: Instant::now() })),
        Ok(_) => bail!("a line is cut short, or longer than {MAX_LINE_BYTES} bytes: {text:.80}"),
        Err(error) if error.kind() == ErrorKind::ConnectionReset => Ok(None),
        Err(error) => Err(error.into()),
    }
}
