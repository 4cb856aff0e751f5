//! Times snarkVM's `CoinbasePuzzle::prove` at the network's degree, and prints `{"best_seconds": S}`.
//!
//! `miss` is an attempt below the target: hashing 8192 coefficients, one FFT of 2^14, the product with
//! the epoch's polynomial, one MSM of 2^14, and the target. `share` also opens the commitment, which is
//! a second MSM. Loading the setup and preparing the epoch are not timed, and nor is verifying.
//! RAYON_NUM_THREADS sets the number of threads.

use anyhow::{bail, ensure, Result};
use rand::Rng;
use snarkvm_console::{
    account::{Address, PrivateKey},
    network::{Network, Testnet3},
};
use snarkvm_ledger_coinbase::{CoinbasePuzzle, EpochChallenge};
use std::time::{Duration, Instant};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (target, duration) = match &args[..] {
        [kind, seconds] if kind == "miss" => (Some(u64::MAX), Duration::try_from_secs_f64(seconds.parse()?)?),
        [kind, seconds] if kind == "share" => (None, Duration::try_from_secs_f64(seconds.parse()?)?),
        _ => bail!("usage: snarkvm-peer miss|share SECONDS"),
    };

    let rng = &mut rand::thread_rng();
    let puzzle = CoinbasePuzzle::<Testnet3>::load()?;
    let challenge = EpochChallenge::new(1, rng.gen(), Testnet3::COINBASE_PUZZLE_DEGREE)?;
    let address = Address::try_from(PrivateKey::new(rng)?)?;

    let mut best = Duration::MAX;
    let deadline = Instant::now() + duration;
    while best == Duration::MAX || Instant::now() < deadline {
        let start = Instant::now();
        let outcome = puzzle.prove(&challenge, address, rng.gen(), target);
        best = best.min(start.elapsed());
        match outcome {
            Ok(solution) => ensure!(solution.verify(puzzle.coinbase_verifying_key(), &challenge, 0)?, "a bad proof"),
            Err(error) => ensure!(error.to_string().contains("below the necessary proof target"), error),
        }
    }
    println!("{{\"best_seconds\":{}}}", best.as_secs_f64());
    Ok(())
}
