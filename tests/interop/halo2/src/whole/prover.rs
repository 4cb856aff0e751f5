//! Holds the crate's provers to halo2-axiom's verifier, and times them against its prover.

use super::examples::Example;
use super::keys::{load_advice, load_instances, slices, Keys, Kzg};
use anyhow::Result;
use halo2_axiom::halo2curves::bn256::G1Affine;
use halo2_axiom::plonk;
use halo2_axiom::poly::commitment::Params;
use halo2_axiom::poly::kzg::multiopen::{ProverGWC, ProverSHPLONK};
use halo2_axiom::transcript::{Blake2bWrite, Challenge255, Keccak256Write, TranscriptWriterBuffer};
use rand::rngs::OsRng;
use std::path::Path;
use std::time::{Duration, Instant};
use zkrig_axiom::{create_proof, create_proof_from_advice, Opening};

/// Proves the circuit by both openings.
pub fn check<C: Example>(folder: &Path) -> Result<()> {
    let keys @ Keys { params, key } = &Keys::load::<C>(folder)?;
    let circuits = [C::new(params.k())];
    let instances = circuits[0].instances();

    let mut transcript = Blake2bWrite::<_, G1Affine, Challenge255<_>>::init(Vec::new());
    create_proof::<Kzg, ProverSHPLONK<_>, _, _, _, _>(
        params,
        key,
        &circuits,
        &[&slices(&instances)],
        OsRng,
        &mut transcript,
    )?;
    keys.judge(Opening::Shplonk, &instances, &transcript.finalize())?;

    let mut transcript = Keccak256Write::<_, G1Affine, Challenge255<_>>::init(Vec::new());
    create_proof::<Kzg, ProverGWC<_>, _, _, _, _>(
        params,
        key,
        &circuits,
        &[&slices(&instances)],
        OsRng,
        &mut transcript,
    )?;
    keys.judge(Opening::Gwc, &instances, &transcript.finalize())?;

    // A card that had computed wrongly would have been left out.
    let engine = zkrig_axiom::engine()?;
    Ok((0..engine.devices().len()).try_for_each(|index| engine.check_device(index))?)
}

/// One proof from finished advice, by us or by halo2. The time leaves out loading the key and the advice.
pub fn from_advice<C: Example>(folder: &Path, is_ours: bool) -> Result<Duration> {
    let keys @ Keys { params, key } = &Keys::load::<C>(folder)?;
    let (instances, advice) = (load_instances(folder)?, load_advice(folder)?);
    let (columns, mut transcript) =
        (slices(&instances), Blake2bWrite::<_, G1Affine, Challenge255<_>>::init(Vec::new()));
    let started = Instant::now();
    if is_ours {
        create_proof_from_advice::<Kzg, ProverSHPLONK<_>, _, _, _>(
            params,
            key,
            &columns,
            advice,
            OsRng,
            &mut transcript,
        )?;
    } else {
        plonk::create_proof_from_advice::<Kzg, ProverSHPLONK<_>, _, _, _>(
            params,
            key,
            &columns,
            advice,
            OsRng,
            &mut transcript,
        )?;
    }
    let time = started.elapsed();
    keys.judge(Opening::Shplonk, &instances, &transcript.finalize())?;
    Ok(time)
}
