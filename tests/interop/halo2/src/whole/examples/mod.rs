//! Circuits that are unlike one another.

pub mod bare;
pub mod ledger;
pub mod lookups;
pub mod phases;

use halo2_axiom::halo2curves::bn256::Fr;
use halo2_axiom::plonk::Circuit;

/// A circuit that has its witness.
pub trait Example: Circuit<Fr> {
    /// The least k that holds it.
    const K: u32;

    fn new(k: u32) -> Self;

    fn instances(&self) -> Vec<Vec<Fr>>;

    /// What reading its key takes.
    fn shape(_k: u32) -> Self::Params {
        Self::Params::default()
    }
}
