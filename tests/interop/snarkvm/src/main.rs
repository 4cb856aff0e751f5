//! Prints what snarkVM computes from fixed inputs, through every path that its `cuda` feature hands to a
//! library. When a call fails, snarkVM does the work itself, so refusing them all gives its own answers.

use rand::{rngs::StdRng, Rng, SeedableRng};
use snarkvm_algorithms::fft::polynomial::PolyMultiplier;
use snarkvm_algorithms::fft::{DensePolynomial, EvaluationDomain, Evaluations};
use snarkvm_algorithms::msm::VariableBase;
use snarkvm_curves::bls12_377::{Fr, G1Affine, G1Projective};
use snarkvm_curves::ProjectiveCurve;
use snarkvm_fields::{One, PrimeField, Zero};

/// snarkVM keeps sums of up to 1,024 terms to itself.
const TERMS: usize = 1100;

fn scalars(rng: &mut StdRng, count: usize) -> Vec<Fr> {
    (0..count).map(|_| rng.gen()).collect()
}

fn print_msm(name: &str, bases: &[G1Affine], scalars: &[Fr]) {
    let integers: Vec<_> = scalars.iter().map(PrimeField::to_bigint).collect();
    println!("msm, {name}: {}", VariableBase::msm(bases, &integers).to_affine());
}

fn print_sums(rng: &mut StdRng) {
    let step: G1Projective = rng.gen();
    let points = std::iter::successors(Some(step), |point| Some(*point + step)).take(TERMS).collect();
    let mut bases = G1Projective::batch_normalization_into_affine(points);
    print_msm("uniform scalars", &bases, &scalars(rng, TERMS));
    print_msm("all zero", &bases, &vec![Fr::zero(); TERMS]);

    bases[1] = G1Affine::zero();
    bases[3] = bases[2];
    bases[5] = -bases[4];
    let small: Vec<_> = (0..TERMS as u64).map(|i| Fr::from(i / 2 % 7) - Fr::one() - Fr::one() - Fr::one()).collect();
    print_msm("small scalars, and equal, opposite and infinite points", &bases, &small);
}

fn print_transforms(rng: &mut StdRng, size: usize) {
    let domain = EvaluationDomain::<Fr>::new(size).expect("the field has this domain");
    let values = scalars(rng, size);
    println!("fft of {size}: {:?}", domain.fft(&values));
    println!("ifft of {size}: {:?}", domain.ifft(&values));
    println!("coset fft of {size}: {:?}", domain.coset_fft(&values));
    println!("coset ifft of {size}: {:?}", domain.coset_ifft(&values));
}

fn print_product(rng: &mut StdRng, lengths: &[usize], evaluations: usize) {
    let domain = EvaluationDomain::<Fr>::new(lengths.iter().sum()).expect("the field has this domain");
    let mut multiplier = PolyMultiplier::new();
    for &length in lengths {
        multiplier.add_polynomial(DensePolynomial::from_coefficients_vec(scalars(rng, length)), "polynomial");
    }
    for _ in 0..evaluations {
        multiplier.add_evaluation(Evaluations::from_vec_and_domain(scalars(rng, domain.size()), domain), "values");
    }
    let product = multiplier.multiply().expect("the domains agree");
    println!("product of {lengths:?} and {evaluations} evaluations: {:?}", product.coeffs);
}

fn main() {
    let rng = &mut StdRng::seed_from_u64(377);
    print_sums(rng);
    for size in [32, 4096] {
        print_transforms(rng, size);
    }
    print_product(rng, &[1], 0);
    print_product(rng, &[100], 0);
    print_product(rng, &[300, 200], 0);
    print_product(rng, &[17, 500, 64], 2);
}
