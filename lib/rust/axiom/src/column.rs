//! Columns as zkrig stores them: little-endian integers of the least width that holds them.

use crate::error::{check_count, Error, Result};
use halo2_axiom::halo2curves::bn256::{Fr, G1Affine};
use halo2_axiom::plonk::VerifyingKey;
use std::io::{self, Write};

pub const FULL_WIDTH: usize = 32;

pub fn rows(key: &VerifyingKey<G1Affine>) -> usize {
    1 << key.get_domain().k()
}

/// The rows before those that the prover fills.
pub fn usable_rows(key: &VerifyingKey<G1Affine>) -> usize {
    rows(key) - key.cs().blinding_factors() - 1
}

/// Fails unless there are `count` columns, with at most `most_rows` each.
fn check_columns(kind: &str, columns: &[impl AsRef<[Fr]>], count: usize, most_rows: usize) -> Result<()> {
    check_count(&format!("{kind} columns"), columns.len(), count)?;
    match columns.iter().map(|column| column.as_ref().len()).enumerate().find(|&(_, rows)| rows > most_rows) {
        Some((index, rows)) => {
            Err(Error::Argument(format!("{kind} column {index} has {rows} rows, and the key has room for {most_rows}")))
        }
        None => Ok(()),
    }
}

pub fn check_instances(key: &VerifyingKey<G1Affine>, columns: &[impl AsRef<[Fr]>]) -> Result<()> {
    check_columns("instance", columns, key.cs().num_instance_columns(), usable_rows(key))
}

pub fn check_advice(key: &VerifyingKey<G1Affine>, columns: &[impl AsRef<[Fr]>]) -> Result<()> {
    check_columns("advice", columns, key.cs().num_advice_columns(), rows(key))
}

/// Leaves out the last zeros.
pub fn trimmed(values: &[Fr]) -> &[Fr] {
    &values[..values.iter().rposition(|value| *value != Fr::zero()).map_or(0, |last| last + 1)]
}

/// Also leaves out the rows that the prover fills, where random values would make the column wide.
pub fn trimmed_advice<'a>(key: &VerifyingKey<G1Affine>, values: &'a [Fr]) -> &'a [Fr] {
    trimmed(&values[..values.len().min(usable_rows(key))])
}

/// 1, 2, 4, 8, 16 or 32 bytes.
pub fn least_width(values: &[Fr]) -> usize {
    let mut width = 1;
    for value in values {
        let bytes = value.to_bytes();
        while bytes[width..].iter().any(|&byte| byte != 0) {
            width *= 2;
        }
        if width == FULL_WIDTH {
            break;
        }
    }
    width
}

pub fn write_integers(writer: &mut impl Write, values: &[Fr], width: usize) -> io::Result<()> {
    values.iter().try_for_each(|value| writer.write_all(&value.to_bytes()[..width]))
}
