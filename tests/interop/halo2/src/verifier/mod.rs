//! Holds `zkrig verify` to halo2-axiom's proofs, by each transcript and opening.

mod bare;
mod lookups;
mod phases;

use anyhow::{bail, ensure, Context, Result};
use halo2_axiom::halo2curves::bn256::{Bn256, Fr, G1Affine};
use halo2_axiom::plonk::{create_proof, keygen_pk, keygen_vk, Circuit, ProvingKey};
use halo2_axiom::poly::kzg::commitment::{KZGCommitmentScheme, ParamsKZG};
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

/// A circuit that has its witness.
trait Example: Circuit<Fr> {
    const K: u32;
    fn instances(&self) -> Vec<Vec<Fr>>;
}

struct Keys {
    params: ParamsKZG<Bn256>,
    key: ProvingKey<G1Affine>,
}

impl Keys {
    /// On a new setup.
    fn new<C: Example>(circuit: &C) -> Result<Self> {
        let params = ParamsKZG::setup(C::K, OsRng);
        let key = keygen_pk(&params, keygen_vk(&params, circuit)?, circuit)?;
        Ok(Self { params, key })
    }

    fn export(&self, (transcript, opening): (Transcript, Opening)) -> Vec<u8> {
        zkrig_axiom::verifying_key(&self.params, self.key.get_vk(), transcript, opening)
    }

    fn prove<T>(&self, circuit: &impl Example, instances: &[Vec<Fr>], opening: Opening) -> Result<Vec<u8>>
    where
        T: TranscriptWriterBuffer<Vec<u8>, G1Affine, Challenge255<G1Affine>>,
    {
        let create = match opening {
            Opening::Shplonk => create_proof::<KZGCommitmentScheme<_>, ProverSHPLONK<_>, _, _, _, _>,
            Opening::Gwc => create_proof::<KZGCommitmentScheme<_>, ProverGWC<_>, _, _, _, _>,
        };
        let columns: Vec<&[Fr]> = instances.iter().map(Vec::as_slice).collect();
        let mut transcript = T::init(Vec::new());
        create(&self.params, &self.key, std::slice::from_ref(circuit), &[&columns], OsRng, &mut transcript)?;
        Ok(transcript.finalize())
    }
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

fn check_example(name: &str, circuit: &impl Example, zkrig: &Path, folder: &Path) -> Result<()> {
    let (keys, other_setup) = (Keys::new(circuit)?, Keys::new(circuit)?);
    let (wrong, mut refused) = (folder.join("wrong"), 0);
    for scheme @ (transcript, opening) in SCHEMES {
        let prove = |instances: Vec<Vec<Fr>>| {
            let proof = match transcript {
                Transcript::Blake2b => keys.prove::<Blake2bWrite<_, _, _>>(circuit, &instances, opening),
                Transcript::Keccak256 => keys.prove::<Keccak256Write<_, _, _>>(circuit, &instances, opening),
            };
            proof.map(|proof| Claim { key: keys.export(scheme), instances, proof })
        };
        let stem = format!("{name}-{transcript:?}-{opening:?}").to_lowercase();
        let claim = prove(circuit.instances())?;
        claim.expect("valid", zkrig, &folder.join(&stem)).context(stem.clone())?;

        let other_schemes = SCHEMES.into_iter().filter(|&other| other != scheme).map(|other| keys.export(other));
        let mut tampered = claim.tampered(other_schemes.chain([other_setup.export(scheme)]));
        // halo2 does not check its witness, so this proof is sound in all but one copy constraint.
        let mut lie = circuit.instances();
        if let Some(column) = lie.first_mut() {
            column[0] += Fr::one();
            tampered.push(("a false statement".into(), prove(lie)?));
        }
        for (fault, claim) in &tampered {
            claim.expect("invalid", zkrig, &wrong).with_context(|| format!("{stem}, {fault}"))?;
        }
        refused += tampered.len();
    }
    println!("{} accepted, {refused} refused", SCHEMES.len());
    Ok(())
}

/// Leaves the true proofs in the folder, with their keys and instances.
pub fn check(name: &str, zkrig: &Path, folder: &Path) -> Result<()> {
    match name {
        "lookups" => check_example(name, &lookups::Lookups, zkrig, folder),
        "phases" => check_example(name, &phases::Phases, zkrig, folder),
        "bare" => check_example(name, &bare::Bare, zkrig, folder),
        _ => bail!("unknown circuit '{name}', expected lookups, phases or bare"),
    }
}
