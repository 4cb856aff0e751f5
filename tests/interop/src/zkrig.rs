//! Starts zkrig as a user would, follows what it prints, and stops it.

use crate::{puzzle, wire::Line};
use anyhow::{anyhow, ensure, Context, Result};
use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader, Read},
    net::SocketAddr,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// For starting and stopping. Generous, because these are not timed and the machine may be busy.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
const LINES_SHOWN_ON_FAILURE: usize = 20;

pub struct Zkrig {
    pub program: PathBuf,
    pub setup: PathBuf,
    pub run_flags: Vec<OsString>,
}

impl Zkrig {
    pub fn run(&self, pool: SocketAddr) -> Result<Process> {
        let mut command = self.command("run");
        command.args(["-o", &pool.to_string(), "-u", &puzzle::random_address()?.to_string()]);
        Process::spawn(command.args(&self.run_flags))
    }

    pub fn pool(&self, degree: u32, target: u64) -> Result<Process> {
        let mut command = self.command("pool");
        command.args(["--puzzle", "--listen", "127.0.0.1:0"]);
        Process::spawn(command.args(["--degree", &degree.to_string(), "--target", &target.to_string()]))
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(name).arg("--srs").arg(&self.setup);
        command
    }
}

pub struct Process {
    child: Child,
    spawned: Instant,
    log: Arc<Mutex<Vec<Line>>>,
    readers: Vec<JoinHandle<()>>,
}

impl Process {
    fn spawn(command: &mut Command) -> Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("starting {command:?}"))?;
        let log = Arc::default();
        let readers = vec![follow(child.stdout.take().unwrap(), &log), follow(child.stderr.take().unwrap(), &log)];
        Ok(Self { child, spawned: Instant::now(), log, readers })
    }

    /// Runs `work`, then requires a clean stop. A failure comes with the end of zkrig's log.
    pub fn supervise<T>(mut self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let outcome = work(&self);
        let stopped = self.stop();
        outcome.and_then(|value| stopped.map(|()| value)).map_err(|error| anyhow!("{error:#}{}", self.log_tail()))
    }

    /// Gives what `pick` makes of each line so far.
    pub fn search<T>(&self, pick: impl FnMut(&Line) -> Option<T>) -> Vec<T> {
        self.log.lock().unwrap().iter().filter_map(pick).collect()
    }

    /// When the miner said that it had finished its first attempt of `epoch`.
    pub fn began(&self, epoch: u32) -> Vec<Instant> {
        self.times_of(&format!("epoch {epoch}: mining the direct way"))
    }

    /// When the miner said that it had switched to the bases of `epoch`.
    pub fn reached_full_rate(&self, epoch: u32) -> Vec<Instant> {
        self.times_of(&format!("epoch {epoch}: at full rate"))
    }

    pub fn listening_on(&self) -> Result<SocketAddr> {
        let endpoint = |line: &Line| line.text.split_once("listening on ")?.1.split([' ', ',']).next()?.parse().ok();
        while self.search(endpoint).is_empty() && self.may_be_starting() {
            thread::sleep(POLL_INTERVAL);
        }
        self.search(endpoint).pop().context("the pool never said \"listening on HOST:PORT\"")
    }

    /// False once it has had long enough, or has closed its output by exiting.
    pub fn may_be_starting(&self) -> bool {
        self.spawned.elapsed() < PATIENCE && !self.readers.iter().all(JoinHandle::is_finished)
    }

    /// The worker's, if it has one. Read from /proc, because the figure that wait4 gives can be our own from before the exec.
    pub fn peak_resident_bytes(&self) -> Result<u64> {
        let worker = |line: &Line| line.text.split_once("the worker is process ")?.1.trim().parse().ok();
        let pid: u32 = self.search(worker).pop().unwrap_or(self.child.id());
        let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(kib.context("no VmHWM in /proc")?.trim().parse::<u64>()? * 1024)
    }

    fn times_of(&self, text: &str) -> Vec<Instant> {
        self.search(|line| line.text.contains(text).then_some(line.arrived))
    }

    fn stop(&mut self) -> Result<()> {
        let pid = self.child.id().try_into()?;
        // SAFETY: kill takes no pointers, and the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(pid, libc::SIGTERM) };
        let deadline = Instant::now() + PATIENCE;
        while self.child.try_wait()?.is_none() {
            ensure!(Instant::now() < deadline, "zkrig did not stop within {PATIENCE:?} of SIGTERM");
            thread::sleep(POLL_INTERVAL);
        }
        let status = self.child.wait()?;
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        ensure!(status.success(), "zkrig ended with {status}");
        Ok(())
    }

    fn log_tail(&self) -> String {
        let lines = self.search(|line| Some(format!("\n      | {}", line.text)));
        lines[lines.len().saturating_sub(LINES_SHOWN_ON_FAILURE)..].concat()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Neither does anything to a child that has stopped.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn follow(pipe: impl Read + Send + 'static, log: &Arc<Mutex<Vec<Line>>>) -> JoinHandle<()> {
    let log = Arc::clone(log);
    thread::spawn(move || {
        for bytes in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            let line = Line { text: String::from_utf8_lossy(&bytes).into(), arrived: Instant::now() };
            log.lock().unwrap().push(line);
        }
    })
}
