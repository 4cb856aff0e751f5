//! Whole proofs, with SHPLONK over KZG.

use crate::circuit::CubeChains;
use anyhow::{ensure, Result};
use halo2_axiom::halo2curves::bn256::{Bn256, Fr, G1Affine};
use halo2_axiom::plonk::{create_proof, keygen_pk, keygen_vk, verify_proof, VerifyingKey};
use halo2_axiom::poly::commitment::Params;
use halo2_axiom::poly::kzg::commitment::{KZGCommitmentScheme, ParamsKZG};
use halo2_axiom::poly::kzg::multiopen::{ProverSHPLONK, VerifierSHPLONK};
use halo2_axiom::poly::kzg::strategy::SingleStrategy;
use halo2_axiom::transcript::{Blake2bRead, Blake2bWrite, Challenge255, TranscriptReadBuffer, TranscriptWriterBuffer};
use std::time::{Duration, Instant};

type Kzg = KZGCommitmentScheme<Bn256>;

/// Makes the keys and a proof. The time is the proof's alone.
pub fn prove(params: &ParamsKZG<Bn256>) -> Result<(Vec<u8>, Duration)> {
    let circuit = CubeChains::new(params.k());
    let key = keygen_pk(params, keygen_vk(params, &circuit)?, &circuit)?;
    let output = circuit.output();
    let mut transcript = Blake2bWrite::<_, G1Affine, Challenge255<_>>::init(Vec::new());
    let started = Instant::now();
    create_proof::<Kzg, ProverSHPLONK<_>, _, _, _, _>(
        params,
        &key,
        &[circuit],
        &[&[&[output]]],
        rand::rngs::OsRng,
        &mut transcript,
    )?;
    Ok((transcript.finalize(), started.elapsed()))
}

fn holds(params: &ParamsKZG<Bn256>, key: &VerifyingKey<G1Affine>, proof: &[u8], output: Fr) -> bool {
    let mut transcript = Blake2bRead::<_, G1Affine, Challenge255<_>>::init(proof);
    let strategy = SingleStrategy::new(params);
    verify_proof::<Kzg, VerifierSHPLONK<_>, _, _, _>(params, key, strategy, &[&[&[output]]], &mut transcript).is_ok()
}

/// Makes its own key. The transcript starts with that key's hash, so the prover's must have been the same.
pub fn verify(params: &ParamsKZG<Bn256>, proof: &[u8]) -> Result<()> {
    let circuit = CubeChains::new(params.k());
    let (key, output) = (keygen_vk(params, &circuit)?, circuit.output());
    ensure!(holds(params, &key, proof, output), "the proof is wrong");
    ensure!(!holds(params, &key, proof, output + Fr::one()), "the proof holds for a wrong output too");
    Ok(())
}
