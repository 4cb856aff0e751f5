//! The names that circom-witnesscalc imports.
pub trait BigInteger {}
pub trait PrimeField {}
