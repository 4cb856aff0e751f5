//! The files of a proving key, a witness and instances. zkrig's docs/formats.md gives their layouts.

use crate::column::{self, least_width, trimmed, trimmed_advice, write_integers};
use crate::error::{check_count, Result};
use crate::{synthesis, verifying_key, words, Opening, Transcript};
use halo2_axiom::halo2curves::bn256::{Bn256, Fr, G1Affine};
use halo2_axiom::plonk::{ProvingKey, VerifyingKey};
use halo2_axiom::poly::commitment::Params;
use halo2_axiom::poly::kzg::commitment::ParamsKZG;
use halo2_axiom::SerdeFormat;
use num_bigint::BigUint;
use std::io::{self, BufWriter, Write};

const VERSION: u32 = 1;
const POINT_BYTES: usize = 64;

/// Writes the key that `zkrig prove` and `zkrig submit` take, for proofs with this transcript and opening. It holds
/// the verifying key and what a prover needs of the params. The writer needs no buffer.
///
/// # Panics
/// As [`verifying_key`] does.
pub fn write_proving_key(
    writer: impl Write,
    params: &ParamsKZG<Bn256>,
    key: &ProvingKey<G1Affine>,
    transcript: Transcript,
    opening: Opening,
) -> Result<()> {
    check_params(params, key.get_vk())?;
    let verifying_key = verifying_key(params, key.get_vk(), transcript, opening);
    let columns = key.fixed_values().iter().chain(key.permutation().permutations());
    let columns = Columns::new(columns.map(|column| trimmed(column)));

    let mut writer = BufWriter::new(writer);
    writer.write_all(b"halo2 pk")?;
    writer.write_all(&words([VERSION, verifying_key.len() as u32]))?;
    writer.write_all(&verifying_key)?;
    writer.write_all(&columns.directory())?;
    write_g_lagrange(&mut writer, params)?;
    columns.write_values(&mut writer)?;
    Ok(writer.flush()?)
}

/// Writes the witness of a circuit of one phase, with columns such as [`advice`](crate::advice) gives. Those may
/// leave out their last zeros. The writer needs no buffer.
pub fn write_witness(
    writer: impl Write,
    key: &VerifyingKey<G1Affine>,
    instances: &[impl AsRef<[Fr]>],
    advice: &[impl AsRef<[Fr]>],
) -> Result<()> {
    synthesis::check_one_phase(key)?;
    column::check_instances(key, instances)?;
    column::check_advice(key, advice)?;
    let trimmed = advice.iter().map(|column| trimmed_advice(key, column.as_ref()));
    let columns = Columns::new(instances.iter().map(AsRef::as_ref).chain(trimmed));

    let mut writer = BufWriter::new(writer);
    writer.write_all(b"halo2 wt")?;
    writer.write_all(&words([VERSION]))?;
    writer.write_all(&key.transcript_repr().to_bytes())?;
    writer.write_all(&words([instances.len() as u32, advice.len() as u32]))?;
    writer.write_all(&columns.directory())?;
    columns.write_values(&mut writer)?;
    Ok(writer.flush()?)
}

/// One circuit's instance columns, as JSON: an array of arrays of decimal strings.
pub fn instances(columns: &[impl AsRef<[Fr]>]) -> String {
    let array = |items: Vec<String>| format!("[{}]", items.join(", "));
    let decimal = |value: &Fr| format!("\"{}\"", BigUint::from_bytes_le(&value.to_bytes()));
    array(columns.iter().map(|column| array(column.as_ref().iter().map(decimal).collect())).collect()) + "\n"
}

/// Each with its width.
struct Columns<'a>(Vec<(&'a [Fr], usize)>);

impl<'a> Columns<'a> {
    fn new(columns: impl Iterator<Item = &'a [Fr]>) -> Self {
        Self(columns.map(|values| (values, least_width(values))).collect())
    }

    fn directory(&self) -> Vec<u8> {
        words(self.0.iter().flat_map(|&(values, width)| [values.len() as u32, width as u32]))
    }

    fn write_values(&self, writer: &mut impl Write) -> io::Result<()> {
        self.0.iter().try_for_each(|&(values, width)| write_integers(writer, values, width))
    }
}

pub(crate) fn check_params(params: &ParamsKZG<Bn256>, key: &VerifyingKey<G1Affine>) -> Result<()> {
    check_count("rows in the params", params.n() as usize, column::rows(key))
}

/// The params keep these points private, and show them only in their file: after k, and the n points of `g`.
pub(crate) fn write_g_lagrange(writer: impl Write, params: &ParamsKZG<Bn256>) -> io::Result<()> {
    let size = params.n() as usize * POINT_BYTES;
    params.write_custom(&mut Excerpt { writer, skip: size_of::<u32>() + size, take: size }, SerdeFormat::RawBytes)
}

/// Drops `skip` bytes, passes on the next `take`, and drops the rest.
struct Excerpt<W> {
    writer: W,
    skip: usize,
    take: usize,
}

impl<W: Write> Write for Excerpt<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let skipped = self.skip.min(bytes.len());
        let taken = self.take.min(bytes.len() - skipped);
        self.writer.write_all(&bytes[skipped..][..taken])?;
        self.skip -= skipped;
        self.take -= taken;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
