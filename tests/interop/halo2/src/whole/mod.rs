//! Whole proofs of the example circuits: ours before halo2-axiom's verifier, and its before ours.

mod examples;
mod keys;
mod prover;
mod refusals;
mod verifier;

use anyhow::{bail, Context, Result};
use examples::{bare::Bare, ledger::Ledger, lookups::Lookups, phases::Phases, Example};
use keys::{Keys, SCHEMES};
use std::{fs, path::Path};

const COMMANDS: &str = "export [K] | check-prover | check-refusals | check-verifier ZKRIG | judge shplonk|gwc PROOF \
                        | from-advice ours|theirs";

/// All but `export` need the folder that it has filled.
fn run_on<C: Example>(folder: &Path, command: &[&str]) -> Result<()> {
    match *command {
        ["export"] => keys::export::<C>(folder, C::K),
        ["export", k] => keys::export::<C>(folder, k.parse()?),
        ["check-prover"] => prover::check::<C>(folder),
        ["check-refusals"] => refusals::check(folder),
        ["check-verifier", zkrig] => verifier::check::<C>(zkrig.as_ref(), folder),
        ["judge", stem, proof] => {
            let (_, _, opening) = SCHEMES.into_iter().find(|scheme| scheme.0 == stem).context("unknown opening")?;
            Keys::load::<C>(folder)?.judge(opening, &keys::load_instances(folder)?, &fs::read(proof)?)
        }
        ["from-advice", whose @ ("ours" | "theirs")] => {
            prover::from_advice::<C>(folder, whose == "ours").map(crate::print_time)
        }
        _ => bail!("expected one of: {COMMANDS}"),
    }
}

pub fn run(circuit: &str, folder: &Path, command: &[&str]) -> Result<()> {
    match circuit {
        "ledger" => run_on::<Ledger>(folder, command),
        "lookups" => run_on::<Lookups>(folder, command),
        "phases" => run_on::<Phases>(folder, command),
        "bare" => run_on::<Bare>(folder, command),
        _ => bail!("unknown circuit '{circuit}', expected ledger, lookups, phases or bare"),
    }
}
