//! The commit stage: each column's commitment, its coefficients and the eight parts of its extension.

use anyhow::Result;
use halo2_axiom::arithmetic::{best_multiexp, Field};
use halo2_axiom::halo2curves::bn256::{Fr, G1Affine, G1};
use halo2_axiom::halo2curves::group::Curve;
use halo2_axiom::poly::EvaluationDomain;
use rand::{rngs::StdRng, Rng, SeedableRng};
use std::fmt;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

const LOG_EXTENSION: u32 = 3;
const BLINDED_ROWS: usize = 6;

/// The widths of the checked columns' values, in bits. None is the whole field.
const CHECKED_WIDTHS: [Option<u32>; 5] = [None, Some(1), Some(8), Some(16), Some(0)];

#[derive(Default)]
pub struct Committed {
    commitment: G1Affine,
    coefficients: Vec<Fr>,
    parts: Vec<Vec<Fr>>,
}

impl fmt::Display for Committed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "commitment {:?}", self.commitment)?;
        writeln!(out, "coefficients {:?}", self.coefficients)?;
        self.parts.iter().try_for_each(|part| writeln!(out, "part {part:?}"))
    }
}

fn column(k: u32, index: usize, width: Option<u32>) -> Vec<Fr> {
    let mut rng = StdRng::seed_from_u64(index as u64);
    let value = |row| match width {
        Some(bits) if row + BLINDED_ROWS < 1 << k => Fr::from(rng.gen_range(0..1 << bits)),
        _ => Fr::random(&mut rng),
    };
    (0..1 << k).map(value).collect()
}

fn domain(k: u32) -> EvaluationDomain<Fr> {
    EvaluationDomain::new((1 << LOG_EXTENSION) + 1, k)
}

/// By halo2's own code. The parts are cut from its whole extension.
#[cfg(not(feature = "patched"))]
pub fn commit(params: &Path) -> Result<Vec<Committed>> {
    use halo2_axiom::poly::commitment::{Blind, Params};

    let params = crate::read_params(params)?;
    let domain = domain(params.k());
    let commit = |(index, width)| {
        let values = domain.lagrange_from_vec(column(params.k(), index, width));
        let commitment = params.commit_lagrange(&values, Blind::default()).to_affine();
        let coefficients = domain.lagrange_to_coeff(values);
        let extension = domain.coeff_to_extended(&coefficients);
        let part = |first| extension.iter().skip(first).step_by(1 << LOG_EXTENSION).copied().collect();
        Committed {
            commitment,
            coefficients: coefficients.to_vec(),
            parts: (0..1 << LOG_EXTENSION).map(part).collect(),
        }
    };
    Ok(CHECKED_WIDTHS.into_iter().enumerate().map(commit).collect())
}

/// By libzkrig, from its own reading of the file.
#[cfg(feature = "patched")]
pub fn commit(params: &Path) -> Result<Vec<Committed>> {
    use std::mem::transmute;
    use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
    use zkrig::halo2::{Commit, ParamsFile};
    use zkrig::{Bases, Bn254G1, Scalar};

    // SAFETY: an Fr is four reduced words, and the patch has checked that a point is x and then y.
    let to_words = |value| unsafe { transmute::<Fr, Scalar>(value) };
    let from_words =
        |values: &[Scalar]| values.iter().map(|&words| unsafe { transmute::<Scalar, Fr>(words) }).collect();
    let to_point = |point| unsafe { transmute::<Bn254G1, G1Affine>(point) };

    let engine = halo2_axiom::offload::engine();
    let params = ParamsFile::open(params)?;
    let g_lagrange = Bases::new(engine, &params.g_lagrange(engine)?)?;
    let results = CHECKED_WIDTHS.map(|_| std::sync::Mutex::new(Committed::default()));
    let result = |index: usize| results[index].lock().expect("no closure panics");

    let fill = |index: usize, values: &mut [Scalar]| {
        let column = column(params.k(), index, CHECKED_WIDTHS[index]);
        values.iter_mut().zip(column).for_each(|(words, value)| *words = to_words(value));
    };
    let commitments = Commit::new(results.len(), &fill)
        .coefficients(&|index, coefficients| result(index).coefficients = from_words(coefficients))
        .parts(LOG_EXTENSION, &|index, _, values| result(index).parts.push(from_words(values)))
        .run(&g_lagrange)?;

    let give_up = |_, _: &mut [Scalar]| resume_unwind(Box::new("given up"));
    let panic = catch_unwind(AssertUnwindSafe(|| Commit::new(3, &give_up).run(&g_lagrange)));
    anyhow::ensure!(panic.is_err_and(|payload| payload.is::<&str>()), "a closure's panic did not reach the caller");

    // The coefficients over g give the same commitment, here through the patch's route for any bases.
    let g: Vec<_> = params.g(engine)?.into_iter().map(to_point).collect();
    let finish = |(index, point)| {
        let result = Committed { commitment: to_point(point), ..std::mem::take(&mut *result(index)) };
        anyhow::ensure!(
            best_multiexp(&result.coefficients, &g).to_affine() == result.commitment,
            "g gives another sum"
        );
        Ok(result)
    };
    commitments.into_iter().enumerate().map(finish).collect()
}

/// Times halo2's stage for one column after another, on what `zkrig bench halo2-commit` would commit to.
/// Each part is made and dropped in turn, as halo2-axiom's prover does. Gives the fastest pass.
pub fn time(k: u32, columns: usize, small: bool, seconds: Duration) -> Duration {
    let step = G1::generator() * Fr::random(StdRng::seed_from_u64(0));
    let points: Vec<G1> = std::iter::successors(Some(step), |point| Some(point + step)).take(1 << k).collect();
    let mut bases = vec![G1Affine::default(); 1 << k];
    G1::batch_normalize(&points, &mut bases);
    let domain = domain(k);

    let time_column = |index: usize| {
        let values = domain.lagrange_from_vec(column(k, index, small.then_some([1, 8, 16][index % 3])));
        let started = Instant::now();
        black_box(best_multiexp(&values, &bases));
        let coefficients = domain.lagrange_to_coeff(values);
        for part in 0..1 << LOG_EXTENSION {
            let factor = domain.get_extended_omega().pow_vartime([part]);
            black_box(domain.coeff_to_extended_part(coefficients.clone(), factor));
        }
        started.elapsed()
    };
    let (started, mut fastest) = (Instant::now(), Duration::MAX);
    while fastest == Duration::MAX || started.elapsed() < seconds {
        fastest = fastest.min((0..columns).map(time_column).sum());
    }
    fastest
}
