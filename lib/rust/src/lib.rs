//! Safe bindings to libzkrig: multi-scalar multiplication, number-theoretic transforms, commitment stages and
//! halo2 proofs, on every NVIDIA GPU of the machine or else on its CPU.
//!
//! Elements and points are arrays of little-endian words, laid out as arkworks and halo2curves keep theirs.
//! Every handle but a prover may be shared among threads, and calls block until their results are ready.
//!
//! In a child of `fork()`, work on the parent's handles gives [`ErrorKind::Argument`], and dropping them does
//! nothing. The child may open an engine of its own.
//!
//! ```
//! use zkrig::{Bn254Fr, Engine, Ntt};
//!
//! let engine = Engine::new()?;
//! let coefficients = [[1, 0, 0, 0], [2, 0, 0, 0], [3, 0, 0, 0], [4, 0, 0, 0]];
//! let mut values = coefficients;
//! engine.ntt(&Ntt::<Bn254Fr>::forward(2), &mut values)?;
//! assert_eq!(values[0], [10, 0, 0, 0]);
//! engine.ntt(&Ntt::<Bn254Fr>::inverse(2), &mut values)?;
//! assert_eq!(values, coefficients);
//! # Ok::<(), zkrig::Error>(())
//! ```
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod boojum;
mod engine;
mod error;
mod ffi;
pub mod halo2;
mod msm;
mod ntt;

pub use engine::{Device, Engine, Options};
pub use error::{Error, ErrorKind, Result};
pub use msm::{Bases, Bls12_377G1, Bls12_381G1, Bls12_381G2, Bn254G1, Bn254G2, Form, Point};
pub use ntt::{Bls12_377Fr, Bls12_381Fr, Bn254Fr, Field, Ntt};

/// An element of a scalar field: four little-endian words, below the modulus.
pub type Scalar = [u64; 4];

/// The release of the library that is loaded, such as `0.1.0`.
pub fn version() -> String {
    // SAFETY: the string is a constant.
    unsafe { error::owned(ffi::zkrig_version()) }
}
