//! Holds `zkrig verify` to halo2-axiom's proofs, by each transcript and opening.

use super::examples::Example;
use super::keys::{slices, Keys, Kzg};
use anyhow::{ensure, Context, Result};
use halo2_axiom::halo2curves::bn256::{Fr, G1Affine};
use halo2_axiom::plonk::create_proof;
use halo2_axiom::poly::commitment::Params;
use halo2_axiom::poly::kzg::multiopen::{ProverGWC, ProverSHPLONK};
use halo2_axiom::transcript::{Blake2bWrite, Challenge255, Keccak256Write, TranscriptWriterBuffer};
use rand::rngs::OsRng;
use std::{fs, path::Path, process::Command};
use zkrig_axiom::{Opening, Transcript};

const SCHEMES: [(Transcript, Opening); 4] = [
    (Transcript::Blake2b, Opening::Shplonk),
    (Transcript::Blake2b, Opening::Gwc),
    (Transcript::Keccak256, Opening::Shplonk),
    (Transcript::Keccak256, Opening::Gwc),
];

fn export(keys: &Keys, (transcript, opening): (Transcript, Opening)) -> Vec<u8> {
    zkrig_axiom::verifying_key(&keys.params, keys.key.get_vk(), transcript, opening)
}

fn prove<T>(keys: &Keys, circuit: &impl Example, instances: &[Vec<Fr>], opening: Opening) -> Result<Vec<u8>>
where
    T: TranscriptWriterBuffer<Vec<u8>, G1Affine, Challenge255<G1Affine>>,
{
    let create = match opening {
        Opening::Shplonk => create_proof::<Kzg, ProverSHPLONK<_>, _, _, _, _>,
        Opening::Gwc => create_proof::<Kzg, ProverGWC<_>, _, _, _, _>,
    };
    let mut transcript = T::init(Vec::new());
    create(&keys.params, &keys.key, std::slice::from_ref(circuit), &[&slices(instances)], OsRng, &mut transcript)?;
    Ok(transcript.finalize())
}

/// What `zkrig verify` is given.
#[derive(Clone)]
struct Claim {
    key: Vec<u8>,
    instances: Vec<Vec<Fr>>,
    proof: Vec<u8>,
}

impl Claim {
    /// Leaves the three files at `stem`, with their extensions.
    fn expect(&self, verdict: &str, zkrig: &Path, stem: &Path) -> Result<()> {
        let paths = ["vkey", "json", "proof"].map(|extension| stem.with_extension(extension));
        fs::write(&paths[0], &self.key)?;
        fs::write(&paths[1], zkrig_axiom::instances(&self.instances))?;
        fs::write(&paths[2], &self.proof)?;
        let run = Command::new(zkrig).arg("verify").args(paths).output()?;
        let code = if verdict == "valid" { 0 } else { 1 };
        ensure!(
            run.status.code() == Some(code) && run.stdout.trim_ascii() == verdict.as_bytes(),
            "expected {verdict}, found {run:?}"
        );
        Ok(())
    }

    /// Copies that are each wrong in one way, by name.
    fn tampered(&self, other_keys: impl Iterator<Item = Vec<u8>>) -> Vec<(String, Claim)> {
        let mut claims = Vec::new();
        let mut add = |name: String, change: &dyn Fn(&mut Claim)| {
            let mut claim = self.clone();
            change(&mut claim);
            claims.push((name, claim));
        };
        for at in (0..self.proof.len()).step_by(32) {
            add(format!("byte {at} changed"), &|claim| claim.proof[at] ^= 1);
        }
        add("cut short".into(), &|claim| claim.proof.truncate(self.proof.len() - 32));
        add("a byte added".into(), &|claim| claim.proof.push(0));
        for (column, values) in self.instances.iter().enumerate() {
            add(format!("instance column {column} longer"), &|claim| claim.instances[column].push(Fr::zero()));
            for row in 0..values.len() {
                add(format!("instance {column}, {row} changed"), &|claim| claim.instances[column][row] += Fr::one());
            }
        }
        for (index, key) in other_keys.enumerate() {
            add(format!("other key {index}"), &|claim| claim.key.clone_from(&key));
        }
        claims
    }
}

/// Leaves the true proofs in the folder, with their keys and instances.
pub fn check<C: Example>(zkrig: &Path, folder: &Path) -> Result<()> {
    let keys = Keys::load::<C>(folder)?;
    let circuit = &C::new(keys.params.k());
    let other_setup = Keys::new(circuit, keys.params.k())?;
    let (wrong, mut refused) = (folder.join("wrong"), 0);
    for scheme @ (transcript, opening) in SCHEMES {
        let claim_of = |instances: Vec<Vec<Fr>>| {
            let proof = match transcript {
                Transcript::Blake2b => prove::<Blake2bWrite<_, _, _>>(&keys, circuit, &instances, opening),
                Transcript::Keccak256 => prove::<Keccak256Write<_, _, _>>(&keys, circuit, &instances, opening),
            };
            proof.map(|proof| Claim { key: export(&keys, scheme), instances, proof })
        };
        let stem = format!("{transcript:?}-{opening:?}").to_lowercase();
        let claim = claim_of(circuit.instances())?;
        claim.expect("valid", zkrig, &folder.join(&stem)).context(stem.clone())?;

        let other_schemes = SCHEMES.into_iter().filter(|&other| other != scheme).map(|other| export(&keys, other));
        let mut tampered = claim.tampered(other_schemes.chain([export(&other_setup, scheme)]));
        // halo2 does not check its witness, so this proof is sound in all but one copy constraint.
        let mut lie = circuit.instances();
        if let Some(column) = lie.first_mut() {
            column[0] += Fr::one();
            tampered.push(("a false statement".into(), claim_of(lie)?));
        }
        for (fault, claim) in &tampered {
            claim.expect("invalid", zkrig, &wrong).with_context(|| format!("{stem}, {fault}"))?;
        }
        refused += tampered.len();
    }
    println!("{} accepted, {refused} refused", SCHEMES.len());
    Ok(())
}
