//! halo2-axiom's circuits for zkrig, with no patch. It exports keys, witnesses and instances as the files that the
//! `zkrig` program reads, which needs no libzkrig. With the feature `prove`, it links that library and replaces
//! halo2's `create_proof`. zkrig's docs/halo2-axiom.md has examples.
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod column;
mod error;
mod files;
mod program;
#[cfg(feature = "prove")]
mod prover;
mod synthesis;
mod vkey;

pub use error::{Error, Result};
pub use files::{instances, write_proving_key, write_witness};
#[cfg(feature = "prove")]
pub use prover::{create_proof, create_proof_from_advice, engine, set_engine, KzgProver};
pub use synthesis::advice;
pub use vkey::verifying_key;
#[cfg(feature = "prove")]
pub use zkrig;

/// The transcript that the prover writes to, with `Challenge255`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transcript {
    /// `Blake2bWrite`.
    Blake2b = 0,
    /// `Keccak256Write`. It is not snark-verifier's `EvmTranscript`.
    Keccak256 = 1,
}

/// How the prover opens its commitments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// `ProverSHPLONK`.
    Shplonk = 0,
    /// `ProverGWC`.
    Gwc = 1,
}

fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}
