//! Commits to a polynomial and evaluates it, on BN254.

use zkrig::{Bases, Bn254Fr, Bn254G1, Engine, Form, Ntt};

/// (1, 2), in Montgomery form.
#[rustfmt::skip]
const GENERATOR: Bn254G1 = Bn254G1([
    0xd35d438dc58f0d9d, 0x0a78eb28f5c70b3d, 0x666ea36f7879462c, 0x0e0a77c19a07df2f,
    0xa6ba871b8b1e1b3a, 0x14f1d651eb8e167b, 0xccdd46def0f28c58, 0x1c14ef83340fbe5e,
]);

fn main() -> zkrig::Result<()> {
    let mut polynomial = [1, 2, 3, 4].map(|coefficient| [coefficient, 0, 0, 0]);
    let engine = Engine::new()?;
    for device in engine.devices() {
        println!("{}: {}", device.id, device.name);
    }

    // A prover takes these from its setup, and keeps the bases for all its commitments.
    let bases = Bases::new(&engine, &[GENERATOR; 4])?;
    let sum = bases.msm(0, &polynomial, Form::Integer)?;
    println!("commitment: x ends in {:016x}", sum.0[0]);

    // A transform is linear, so plain integers in give plain integers out.
    engine.ntt(&Ntt::<Bn254Fr>::forward(2), &mut polynomial)?;
    println!("value at 1: {}", polynomial[0][0]);
    Ok(())
}
