//! snarkVM's Testnet3 puzzle, and the hex forms in which stratum carries it.

use anyhow::{Context, Result};
use rand::Rng;
use snarkvm_console::{
    account::PrivateKey,
    network::Testnet3,
    prelude::{FromBytes, ToBytes},
};
use snarkvm_ledger_coinbase::{
    CoinbasePuzzle, CoinbaseVerifyingKey, EpochChallenge, PartialSolution, ProverSolution, PuzzleCommitment,
    PuzzleConfig,
};

pub type Address = snarkvm_console::account::Address<Testnet3>;
pub type Challenge = EpochChallenge<Testnet3>;
pub type Prover = CoinbasePuzzle<Testnet3>;
pub type Solution = ProverSolution<Testnet3>;
pub type VerifyingKey = CoinbaseVerifyingKey<Testnet3>;

pub const FULL_DEGREE: u32 = 8191;

/// A prover for one degree, on the real setup that snarkVM embeds.
pub fn prover(degree: u32) -> Result<Prover> {
    let config = PuzzleConfig { degree };
    Prover::trim(&Prover::setup(config)?, config)
}

/// The key is the same at every degree, and the smallest prover is by far the quickest to load.
pub fn verifying_key() -> Result<VerifyingKey> {
    Ok(prover(1)?.coinbase_verifying_key().clone())
}

pub fn random_address() -> Result<Address> {
    Address::try_from(PrivateKey::new(&mut rand::thread_rng())?)
}

pub fn random_challenge(epoch: u32, degree: u32) -> Result<Challenge> {
    Challenge::new(epoch, rand::thread_rng().gen(), degree)
}

pub fn to_hex(value: &impl ToBytes) -> Result<String> {
    Ok(hex::encode(value.to_bytes_le()?))
}

/// Ignores bytes after the value, as the real pool does.
pub fn from_hex<T: FromBytes>(text: &str) -> Result<T> {
    T::from_bytes_le(&hex::decode(text)?)
}

fn exactly<const N: usize>(text: &str) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    hex::decode_to_slice(text, &mut bytes)?;
    Ok(bytes)
}

/// The parameters of `mining.submit` that follow the worker's name.
#[derive(Clone)]
pub struct Submission {
    pub job: String,
    pub nonce: String,
    pub commitment: String,
    pub proof: String,
}

impl Submission {
    pub fn encode(epoch: u32, solution: &Solution) -> Result<Self> {
        Ok(Self {
            job: to_hex(&epoch)?,
            nonce: to_hex(&solution.nonce())?,
            commitment: to_hex(&solution.commitment())?,
            proof: to_hex(solution.proof())?,
        })
    }

    /// Gives the epoch and the solution. snarkVM refuses points off the curve or outside the subgroup.
    pub fn decode(&self, pool: Address) -> Result<(u32, Solution)> {
        let epoch = u32::from_le_bytes(exactly(&self.job).context("job id")?);
        let nonce = u64::from_le_bytes(exactly(&self.nonce).context("nonce")?);
        let commitment: PuzzleCommitment<Testnet3> = from_hex(&self.commitment).context("commitment")?;
        let proof = from_hex(&self.proof).context("proof")?;
        Ok((epoch, Solution::new(PartialSolution::new(pool, nonce, commitment), proof)))
    }
}
