//! The crate off its usual path: a wrong witness, wrong arguments, a transcript that fails, and a circuit that leaves
//! its phases to the prover.

use super::examples::{bare::Bare, lookups::Lookups, phases::Phases, Example};
use super::keys::{slices, Keys, Kzg};
use anyhow::{bail, ensure, Result};
use halo2_axiom::halo2curves::bn256::{Fr, G1Affine};
use halo2_axiom::poly::kzg::multiopen::ProverSHPLONK;
use halo2_axiom::transcript::{Blake2bWrite, Challenge255, TranscriptWriterBuffer};
use rand::rngs::OsRng;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::{fs::File, path::Path};
use zkrig_axiom::{advice, write_proving_key, write_witness, Opening, Transcript};

fn expect<T>(outcome: zkrig_axiom::Result<T>, parts: &[&str]) -> Result<()> {
    let Err(error) = outcome else { bail!("it succeeded, and was to fail with {parts:?}") };
    ensure!(parts.iter().all(|part| error.to_string().contains(part)), "expected {parts:?} in: {error}");
    Ok(())
}

fn prove(keys: &Keys, circuits: &[impl Example], instances: &[Vec<Fr>], to: &mut dyn Write) -> zkrig_axiom::Result<()> {
    let transcript = &mut Blake2bWrite::<_, G1Affine, Challenge255<_>>::init(to);
    let create = zkrig_axiom::create_proof::<Kzg, ProverSHPLONK<_>, _, _, _, _>;
    create(&keys.params, &keys.key, circuits, &[&slices(instances)], OsRng, transcript)
}

fn prove_advice(keys: &Keys, instances: &[Vec<Fr>], advice: Vec<Vec<Fr>>) -> zkrig_axiom::Result<()> {
    let transcript = &mut Blake2bWrite::<_, G1Affine, Challenge255<_>>::init(io::sink());
    let create = zkrig_axiom::create_proof_from_advice::<Kzg, ProverSHPLONK<_>, _, _, _>;
    create(&keys.params, &keys.key, &slices(instances), advice, OsRng, transcript)
}

struct Panicking;

impl Write for Panicking {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        panic::resume_unwind(Box::new("the writer's own"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn check_phases(other: &Keys) -> Result<()> {
    let circuit = Phases::new(Phases::K);
    let (keys, instances, mut proof) = (Keys::new(&circuit, Phases::K)?, circuit.instances(), Vec::new());
    prove(&keys, &[Phases { ends_its_phase: false }], &instances, &mut proof)?;
    keys.judge(Opening::Shplonk, &instances, &proof)?;

    expect(advice(keys.key.get_vk(), &circuit, &instances), &["2 phases"])?;
    expect(prove_advice(&keys, &instances, vec![vec![]; 3]), &["2 phases"])?;
    // The first commitment does not fit, while the circuit is in the midst of its synthesis.
    expect(prove(&keys, &[circuit], &instances, &mut &mut [0; 8][..]), &["take_point", "whole buffer"])?;
    let panic = panic::catch_unwind(AssertUnwindSafe(|| prove(&keys, &[circuit], &instances, &mut Panicking)));
    ensure!(panic.is_err_and(|panic| panic.is::<&str>()), "a transcript's panic was not carried on");
    let exported = write_proving_key(io::sink(), &other.params, &keys.key, Transcript::Blake2b, Opening::Gwc);
    expect(exported, &["32 rows in the params", "16"])
}

/// Leaves in the folder broken.witness, which fails the second constraint of the gate "step" at row 3.
pub fn check(folder: &Path) -> Result<()> {
    let (keys, instances) = (Keys::load::<Lookups>(folder)?, Lookups.instances());
    let key = keys.key.get_vk();
    let finished = advice(key, &Lookups, &instances)?;
    let changed = |column: usize, row: usize| {
        let mut advice = finished.clone();
        advice[column][row] += Fr::one();
        advice
    };
    write_witness(File::create(folder.join("broken.witness"))?, key, &instances, &changed(1, 6))?;
    expect(prove_advice(&keys, &instances, changed(1, 6)), &["step, constraint 1", "row 3"])?;
    expect(prove_advice(&keys, &instances, changed(3, 5)), &["lookup 1", "row 5"])?;
    let mut lie = instances.clone();
    lie[0][1] += Fr::one();
    expect(prove(&keys, &[Lookups], &lie, &mut io::sink()), &["copy constraint"])?;

    expect(prove(&keys, &[Lookups, Lookups], &instances, &mut io::sink()), &["2 circuits"])?;
    expect(prove(&keys, &[Bare], &instances, &mut io::sink()), &["1 advice columns in the circuit", "has 5"])?;
    expect(prove(&keys, &[Lookups], &instances[..2], &mut io::sink()), &["2 instance columns", "has 3"])?;
    expect(prove_advice(&keys, &instances, vec![vec![Fr::one(); 33]; 5]), &["advice column 0 has 33 rows"])?;
    expect(write_witness(&mut [0; 60][..], key, &instances, &finished), &["failed to write"])?;
    check_phases(&keys)
}
