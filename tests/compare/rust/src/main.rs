//! usage: library_timer inputs LOG_N | rust-timer msm|bases-msm|ntt SECONDS

use std::error::Error;
use std::io::Read;
use std::time::{Duration, Instant};

use zkrig::{Bases, Bn254Fr, Bn254G1, Engine, Form, Ntt, Scalar};

fn words<const N: usize>(bytes: &[u8]) -> Vec<[u64; N]> {
    let word = |bytes: &[u8]| u64::from_le_bytes(bytes[..8].try_into().unwrap());
    bytes.chunks_exact(8 * N).map(|item| std::array::from_fn(|i| word(&item[8 * i..]))).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [call, seconds] = &arguments[..] else { return Err("expected a call and the seconds".into()) };
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let count = (input.len() / 96).checked_sub(1).ok_or("there are no inputs")?;
    let points: Vec<_> = words(&input[..64 * count]).into_iter().map(Bn254G1).collect();
    let scalars: Vec<Scalar> = words(&input[64 * count..96 * count]);
    let (sum, value_at_root) = (words::<8>(&input[96 * count..])[0], words::<4>(&input[96 * count + 64..])[0]);

    let engine = Engine::new()?;
    let bases = (call == "bases-msm").then(|| Bases::new(&engine, &points)).transpose()?;
    let ntt = Ntt::<Bn254Fr>::forward(count.ilog2()).output_reversed();
    let mut values = scalars.clone();
    let deadline = Instant::now() + Duration::from_secs_f64(seconds.parse()?);
    let (mut best, mut runs) = (Duration::MAX, 0);
    while runs < 2 || Instant::now() < deadline {
        values.copy_from_slice(&scalars);
        let began = Instant::now();
        let is_right = match (call.as_str(), &bases) {
            (_, Some(bases)) => bases.msm(0, &scalars, Form::Montgomery)?.0 == sum,
            ("msm", _) => engine.msm(&points, &scalars, Form::Montgomery)?.0 == sum,
            ("ntt", _) => engine.ntt(&ntt, &mut values).map(|()| values[count / 2] == value_at_root)?,
            _ => return Err("expected msm, bases-msm or ntt".into()),
        };
        (best, runs) = (best.min(began.elapsed()), runs + 1);
        assert!(is_right, "the result is wrong");
    }
    println!("{{\"best_seconds\": {}}}", best.as_secs_f64());
    Ok(())
}
