//! What the crate adds to the C library: sizes, flags, errors and ownership. Small integers stand for field
//! elements wherever the work is linear.

use std::thread;

use zkrig::{
    Bases, Bls12_377Fr, Bls12_377G1, Bls12_381Fr, Bls12_381G1, Bls12_381G2, Bn254Fr, Bn254G1, Bn254G2, Engine,
    ErrorKind, Form, Ntt, Options, Scalar,
};

#[rustfmt::skip]
const GENERATOR: Bn254G1 = Bn254G1([
    0xd35d438dc58f0d9d, 0x0a78eb28f5c70b3d, 0x666ea36f7879462c, 0x0e0a77c19a07df2f,
    0xa6ba871b8b1e1b3a, 0x14f1d651eb8e167b, 0xccdd46def0f28c58, 0x1c14ef83340fbe5e,
]);
/// 2^256 mod r.
const MONTGOMERY_ONE: Scalar = [0xac96341c4ffffffb, 0x36fc76959f60cd29, 0x666ea36f7879462e, 0x0e0a77c19a07df2f];

fn engine() -> Engine {
    Engine::with_options(&Options::default().devices("cpu").threads(2)).unwrap()
}

fn integers<const N: usize>(values: [u64; N]) -> [Scalar; N] {
    values.map(|value| [value, 0, 0, 0])
}

fn assert_fails<T: std::fmt::Debug>(result: zkrig::Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

#[test]
fn the_engine_describes_itself() {
    assert_eq!(zkrig::version(), env!("CARGO_PKG_VERSION"));
    let engine = engine();
    assert_eq!(engine.devices().iter().map(|device| &device.id).collect::<Vec<_>>(), ["cpu"]);
    assert_eq!(engine.device_notice(), None);
    assert_eq!(engine.check_device(0), Ok(()));
    assert_fails(engine.check_device(1), ErrorKind::Argument, "index is 1");
}

#[test]
fn bases_outlive_their_engine_and_serve_many_threads() {
    let bases = Bases::new(&engine(), &[Bn254G1::default(), GENERATOR]).unwrap();
    assert_eq!(bases.len(), 2);
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(bases.msm(1, &[MONTGOMERY_ONE], Form::Montgomery), Ok(GENERATOR)));
        scope.spawn(|| assert_eq!(bases.msm(0, &integers([9, 1]), Form::Integer), Ok(GENERATOR)));
    });
}

#[test]
fn a_transform_takes_its_orders_root_and_shift() {
    let engine = engine();
    let mut pairs = integers([5, 3, 9, 1]);
    engine.ntt(&Ntt::<Bls12_377Fr>::forward(1), &mut pairs).unwrap();
    assert_eq!(pairs, integers([8, 2, 10, 8]));

    // Only BLS12-381's modulus is above 2^254.
    let mut large = [[0, 0, 0, 1 << 62], [0; 4]];
    engine.ntt(&Ntt::<Bls12_381Fr>::forward(1), &mut large).unwrap();
    assert_eq!(large, [[0, 0, 0, 1 << 62]; 2]);

    let coefficients = integers([4, 3, 2, 1]);
    let mut values = coefficients;
    engine.ntt(&Ntt::<Bn254Fr>::forward(2).shift(MONTGOMERY_ONE).output_reversed(), &mut values).unwrap();
    assert_eq!(values[..2], integers([10, 2]));
    engine.ntt(&Ntt::<Bn254Fr>::inverse(2).input_reversed(), &mut values).unwrap();
    assert_eq!(values, coefficients);

    assert_fails(engine.ntt(&Ntt::<Bn254Fr>::forward(2).root(MONTGOMERY_ONE), &mut values), ErrorKind::Input, "root");
    assert_fails(engine.ntt(&Ntt::<Bn254Fr>::forward(2).shift([0; 4]), &mut values), ErrorKind::Input, "shift");
}

#[test]
fn wrong_sizes_and_data_are_errors() {
    let (engine, one) = (engine(), integers([1]));
    assert_fails(engine.msm(&[GENERATOR; 2], &one, Form::Integer), ErrorKind::Argument, "2 points and 1 scalars");
    assert_fails(engine.msm(&[Bn254G1([1; 8])], &one, Form::Integer), ErrorKind::Input, "BN254 G1 in 64 bytes");
    assert_fails(Bases::new(&engine, &[Bn254G2([1; 16])]), ErrorKind::Input, "BN254 G2 in 128 bytes");
    assert_fails(Bases::new(&engine, &[Bls12_377G1([1; 12])]), ErrorKind::Input, "BLS12-377 G1 in 96 bytes");
    assert_fails(Bases::new(&engine, &[Bls12_381G1([1; 12])]), ErrorKind::Input, "BLS12-381 G1 in 96 bytes");
    assert_fails(Bases::new(&engine, &[Bls12_381G2([1; 24])]), ErrorKind::Input, "BLS12-381 G2 in 192 bytes");
    for log_n in [2, 64, u32::MAX] {
        assert_fails(engine.ntt(&Ntt::<Bn254Fr>::forward(log_n), &mut [[0; 4]; 6]), ErrorKind::Argument, "6 values");
    }
    assert_fails(Engine::with_options(&Options::default().devices("c\0pu")), ErrorKind::Argument, "NUL");

    let starved = Engine::with_options(&Options::default().devices("cpu").max_memory(1)).unwrap();
    assert_fails(Bases::new(&starved, &[GENERATOR]), ErrorKind::Memory, "max_memory");
}
