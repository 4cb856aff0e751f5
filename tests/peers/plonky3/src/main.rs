//! Times Plonky3's forward NTT over Goldilocks on one thread, and prints `{"best_seconds": S}` for one column.
//!
//! Each of its transforms is tried, and the fastest counts. Their twiddles are cached before the timing, and the
//! input is copied outside it. A batch is a row-major matrix, which is the layout that Plonky3 vectorises over.

use p3_dft::{Radix2Bowers, Radix2DFTSmallBatch, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::PrimeCharacteristicRing;
use p3_goldilocks::Goldilocks;
use p3_matrix::{bitrev::BitReversibleMatrix, dense::RowMajorMatrix, Matrix};
use std::{
    error::Error,
    hint::black_box,
    time::{Duration, Instant},
};

type Columns = RowMajorMatrix<Goldilocks>;

fn best_time(dft: impl TwoAdicSubgroupDft<Goldilocks>, input: &Columns, natural: bool, duration: Duration) -> Duration {
    let time_once = || {
        let columns = input.clone();
        let start = Instant::now();
        let values = dft.dft_batch(columns);
        let stored =
            if natural { values.to_row_major_matrix() } else { values.bit_reverse_rows().to_row_major_matrix() };
        let _stored = black_box(stored);
        start.elapsed()
    };
    time_once();
    let deadline = Instant::now() + duration;
    let mut best = time_once();
    while Instant::now() < deadline {
        best = best.min(time_once());
    }
    best
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (natural, log_n, columns, seconds): (bool, u32, usize, f64) = match &args[..] {
        [order, log_n, columns, seconds] if order == "natural" || order == "bit-reversed" => {
            (order == "natural", log_n.parse()?, columns.parse()?, seconds.parse()?)
        }
        _ => return Err("usage: plonky3-peer natural|bit-reversed LOG_N COLUMNS SECONDS".into()),
    };
    let words = (0..(columns as u64) << log_n).map(|i| Goldilocks::from_u64(i.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let input = Columns::new(words.collect(), columns);
    let share = Duration::try_from_secs_f64(seconds / 3.0)?;
    let best = best_time(Radix2DFTSmallBatch::default(), &input, natural, share)
        .min(best_time(Radix2DitParallel::default(), &input, natural, share))
        .min(best_time(Radix2Bowers, &input, natural, share));
    println!("{{\"best_seconds\":{}}}", best.as_secs_f64() / columns as f64);
    Ok(())
}
