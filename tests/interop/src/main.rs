//! Holds zkrig to snarkVM: its miner to snarkVM's verifier, and its pool to snarkVM's prover.

mod client;
mod measure;
mod miner_checks;
mod mining;
mod pool;
mod pool_checks;
mod puzzle;
mod report;
mod wire;
mod zkrig;

use anyhow::{bail, ensure, Result};
use report::Report;
use std::process::ExitCode;
use zkrig::Zkrig;

const USAGE: &str = "usage: zkrig-interop check|measure --zkrig PROGRAM --srs DIR [-- FLAGS FOR zkrig run]";

fn run() -> Result<bool> {
    let mut words = std::env::args_os().skip(1);
    let mut args = pico_args::Arguments::from_vec(words.by_ref().take_while(|word| word != "--").collect());
    let command = args.subcommand()?;
    let zkrig = Zkrig {
        program: args.value_from_str("--zkrig")?,
        setup: args.value_from_str("--srs")?,
        run_flags: words.collect(),
    };
    ensure!(args.finish().is_empty(), USAGE);

    match command.as_deref() {
        Some("check") => {
            let mut report = Report::default();
            pool_checks::check_test_pool(&mut report)?;
            miner_checks::check_miner(&mut report, &zkrig);
            pool_checks::check_zkrig_pool(&mut report, &zkrig)?;
            Ok(report.finish())
        }
        Some("measure") => measure::print_table(&zkrig).map(|()| true),
        _ => bail!(USAGE),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("zkrig-interop: {error:#}");
            ExitCode::FAILURE
        }
    }
}
