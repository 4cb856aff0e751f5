//! halo2's own keys and verifier, and the folder in which a circuit's files are kept between runs.

use super::examples::Example;
use anyhow::{ensure, Context, Result};
use halo2_axiom::halo2curves::bn256::{Bn256, Fr, G1Affine};
use halo2_axiom::halo2curves::serde::SerdeObject;
use halo2_axiom::plonk::{keygen_pk, keygen_vk, verify_proof, ProvingKey};
use halo2_axiom::poly::commitment::Params;
use halo2_axiom::poly::kzg::commitment::{KZGCommitmentScheme, ParamsKZG};
use halo2_axiom::poly::kzg::multiopen::{VerifierGWC, VerifierSHPLONK};
use halo2_axiom::poly::kzg::strategy::SingleStrategy;
use halo2_axiom::transcript::{Blake2bRead, Keccak256Read, TranscriptReadBuffer};
use halo2_axiom::SerdeFormat::RawBytesUnchecked;
use rand::rngs::OsRng;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use zkrig_axiom::{Opening, Transcript};

pub type Kzg = KZGCommitmentScheme<Bn256>;

/// The keys that are exported, by their files' stems. zkrig's proofs with each opening have that transcript.
pub const SCHEMES: [(&str, Transcript, Opening); 2] =
    [("shplonk", Transcript::Blake2b, Opening::Shplonk), ("gwc", Transcript::Keccak256, Opening::Gwc)];

pub fn slices(columns: &[Vec<Fr>]) -> Vec<&[Fr]> {
    columns.iter().map(Vec::as_slice).collect()
}

pub struct Keys {
    pub params: ParamsKZG<Bn256>,
    pub key: ProvingKey<G1Affine>,
}

impl Keys {
    /// On a new setup.
    pub fn new(circuit: &impl Example, k: u32) -> Result<Self> {
        let params = ParamsKZG::setup(k, OsRng);
        let key = keygen_pk(&params, keygen_vk(&params, circuit)?, circuit)?;
        Ok(Self { params, key })
    }

    pub fn load<C: Example>(folder: &Path) -> Result<Self> {
        let mut file = open(&folder.join("halo2.keys"))?;
        let params = ParamsKZG::read_custom(&mut file, RawBytesUnchecked)?;
        let key = ProvingKey::read::<_, C>(&mut file, RawBytesUnchecked, C::shape(params.k()))?;
        Ok(Self { params, key })
    }

    fn save(&self, folder: &Path) -> Result<()> {
        let mut file = BufWriter::new(File::create(folder.join("halo2.keys"))?);
        self.params.write_custom(&mut file, RawBytesUnchecked)?;
        self.key.write(&mut file, RawBytesUnchecked)?;
        Ok(file.flush()?)
    }

    fn has_one_phase(&self) -> bool {
        self.key.get_vk().cs().advice_column_phase().iter().all(|&phase| phase == 0)
    }

    fn holds(&self, opening: Opening, instances: &[Vec<Fr>], mut proof: &[u8]) -> bool {
        let (params, key, instances) = (&self.params, self.key.get_vk(), [&slices(instances)[..]]);
        let strategy = SingleStrategy::new(params);
        let verdict = match opening {
            Opening::Shplonk => {
                let transcript = &mut Blake2bRead::init(&mut proof);
                verify_proof::<Kzg, VerifierSHPLONK<_>, _, _, _>(params, key, strategy, &instances, transcript)
            }
            Opening::Gwc => {
                let transcript = &mut Keccak256Read::init(&mut proof);
                verify_proof::<Kzg, VerifierGWC<_>, _, _, _>(params, key, strategy, &instances, transcript)
            }
        };
        verdict.is_ok() && proof.is_empty()
    }

    /// Fails unless halo2 accepts the whole of the proof, and only for these instances.
    pub fn judge(&self, opening: Opening, instances: &[Vec<Fr>], proof: &[u8]) -> Result<()> {
        ensure!(self.holds(opening, instances, proof), "halo2-axiom refuses the proof with {opening:?}");
        let mut wrong = instances.to_vec();
        if let Some(column) = wrong.first_mut() {
            column[0] += Fr::one();
            ensure!(!self.holds(opening, &wrong, proof), "the proof holds for wrong instances too");
        }
        Ok(())
    }
}

fn open(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path).with_context(|| format!("opening {}", path.display()))?))
}

/// Each as its length and its elements.
fn save_columns(path: &Path, columns: &[Vec<Fr>]) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for column in columns {
        file.write_all(&column.len().to_le_bytes())?;
        column.iter().try_for_each(|value| value.write_raw(&mut file))?;
    }
    Ok(file.flush()?)
}

fn load_columns(path: &Path) -> Result<Vec<Vec<Fr>>> {
    let (mut file, mut columns) = (open(path)?, Vec::new());
    while !file.fill_buf()?.is_empty() {
        let mut rows = [0; size_of::<usize>()];
        file.read_exact(&mut rows)?;
        columns.push((0..usize::from_le_bytes(rows)).map(|_| Fr::read_raw_unchecked(&mut file)).collect());
    }
    Ok(columns)
}

pub fn load_instances(folder: &Path) -> Result<Vec<Vec<Fr>>> {
    load_columns(&folder.join("halo2.instances"))
}

/// With all their rows, as halo2's prover needs them.
pub fn load_advice(folder: &Path) -> Result<Vec<Vec<Fr>>> {
    load_columns(&folder.join("halo2.advice"))
}

/// Fills the folder with the files that are loaded here, and with zkrig's: instances.json, a key for each scheme, and
/// the witness of a circuit of one phase.
pub fn export<C: Example>(folder: &Path, k: u32) -> Result<()> {
    ensure!(k >= C::K, "k is {k}, and the circuit needs at least {}", C::K);
    let circuit = C::new(k);
    let (keys, instances) = (Keys::new(&circuit, k)?, circuit.instances());
    fs::create_dir_all(folder)?;
    keys.save(folder)?;
    save_columns(&folder.join("halo2.instances"), &instances)?;
    fs::write(folder.join("instances.json"), zkrig_axiom::instances(&instances))?;
    for (stem, transcript, opening) in SCHEMES {
        let file = File::create(folder.join(stem).with_extension("pk"))?;
        zkrig_axiom::write_proving_key(file, &keys.params, &keys.key, transcript, opening)?;
    }
    if !keys.has_one_phase() {
        return Ok(());
    }
    let mut advice = zkrig_axiom::advice(keys.key.get_vk(), &circuit, &instances)?;
    zkrig_axiom::write_witness(File::create(folder.join("witness"))?, keys.key.get_vk(), &instances, &advice)?;
    advice.iter_mut().for_each(|column| column.resize(1 << k, Fr::zero()));
    save_columns(&folder.join("halo2.advice"), &advice)
}
