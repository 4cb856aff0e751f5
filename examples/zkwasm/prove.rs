//! Functions to copy into a crate that proves with zkWasm (docs/zkwasm.md). They need zkWasm's fork of halo2,
//! so nothing here builds them.

use halo2_proofs::pairing::bn256::{Fr, G1Affine};
use halo2_proofs::plonk::{generate_advice_from_synthesize, Circuit, CircuitData, ProvingKey};
use halo2_proofs::poly::commitment::Params;
use halo2_proofs::transcript::{Challenge255, Transcript};
use std::{fs::File, io};
use zkrig::halo2::{Column, Key, Prover, ZkWasmSetup};

fn words(values: &[Fr]) -> &[zkrig::Scalar] {
    // SAFETY: Fr is four words in Montgomery form.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len()) }
}

/// Keeps the one scalar that a verifying key gives a transcript.
struct Digest(Fr);

impl Transcript<G1Affine, Challenge255<G1Affine>> for Digest {
    fn common_scalar(&mut self, scalar: Fr) -> io::Result<()> {
        self.0 = scalar;
        Ok(())
    }
    fn common_point(&mut self, _: G1Affine) -> io::Result<()> {
        unreachable!()
    }
    fn squeeze_challenge(&mut self) -> Challenge255<G1Affine> {
        unreachable!()
    }
}

/// Once, after `zkwasm-cli setup`.
fn convert(
    engine: &zkrig::Engine,
    params: &str,
    circuit: &str,
    key: &str,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut digest = Digest(Fr::from(0));
    CircuitData::<G1Affine>::read_vkey(&mut File::open(circuit)?)?.hash_into(&mut digest)?;
    Ok(ZkWasmSetup::new(params, circuit, words(&[digest.0])[0]).convert(engine, key)?)
}

/// Synthesis needs a `ProvingKey`, but none of its columns. This one has none.
/// A whole one works too, but holds each column six times over, which is 23 GiB at k = 22.
#[allow(deprecated)]
fn bare_key(params: &Params<G1Affine>, circuit: &str) -> io::Result<ProvingKey<G1Affine>> {
    let mut vk = CircuitData::read_vkey(&mut File::open(circuit)?)?;
    vk.cs.permutation.columns.clear();
    halo2_proofs::helpers::fetch_pk_info(params, &vk, &mut File::open("/dev/null")?)
}

/// In place of `create_proof_with_shplonk` and `PoseidonWrite::finalize`.
fn prove(
    key: &Key,
    params: &Params<G1Affine>,
    pk: &ProvingKey<G1Affine>,
    circuit: &impl Circuit<Fr>,
    instances: &[Fr],
) -> zkrig::Result<Vec<u8>> {
    let mut advice = vec![vec![Fr::from(0); params.g.len()]; pk.vk.cs.num_advice_columns];
    let slices: Vec<*mut [Fr]> = advice
        .iter_mut()
        .map(|column| &mut column[..] as _)
        .collect();
    // `create_witness` would leave the range checks' columns unfilled.
    generate_advice_from_synthesize(params, pk, circuit, &[instances], &slices);
    let columns: Vec<Column> = advice
        .iter()
        .map(|column| Column::montgomery(words(column)))
        .collect();
    Prover::new(key, &[Column::montgomery(words(instances))])?.finish(&columns)
}
