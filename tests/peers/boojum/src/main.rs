//! The commitment stage, as the boojum crate's prover runs it, on one thread.
//!
//! `vectors` prints tests/boojum/vectors.h. `time LOG_N COLUMNS SECONDS` commits with a 2-fold extension and a
//! cap of 16, and prints `{"best_seconds": S}`; making the columns and the twiddles is not timed.

#![feature(allocator_api)]

use boojum::{
    algebraic_props::{round_function::AbsorptionModeOverwrite, sponge::GoldilocksPoseidon2Sponge},
    cs::implementations::{
        polynomial::{lde::ArcGenericLdeStorage, GenericPolynomial},
        utils::domain_generator_for_size,
    },
    cs::oracle::merkle_tree::MerkleTreeWithCap,
    field::{
        goldilocks::{GoldilocksField, MixedGL},
        traits::field_like::PrimeFieldLikeVectorized,
        Field, PrimeField, U64Representable,
    },
    worker::Worker,
};
use std::{
    alloc::Global,
    error::Error,
    sync::Arc,
    time::{Duration, Instant},
};

type Tree = MerkleTreeWithCap<GoldilocksField, GoldilocksPoseidon2Sponge<AbsorptionModeOverwrite>>;

/// The fields of `zk_boojum_shape`.
#[derive(Clone, Copy)]
struct Shape {
    log_n: u32,
    columns: usize,
    log_extension: u32,
    log_committed: u32,
    log_cap: u32,
    is_coefficients: bool,
}

/// The crate's own routine for the extension is private. This makes the same calls in the same order.
struct Committer<P: PrimeFieldLikeVectorized> {
    shape: Shape,
    worker: Worker,
    forward: P::Twiddles<Global>,
    inverse: P::InverseTwiddles<Global>,
}

impl<P: PrimeFieldLikeVectorized<Base = GoldilocksField>> Committer<P> {
    fn new(shape: Shape) -> Self {
        let worker = Worker::new_with_num_threads(1);
        let forward = P::precompute_forward_twiddles_for_fft(1 << shape.log_n, &worker, &mut ());
        let inverse = P::precompute_inverse_twiddles_for_fft(1 << shape.log_n, &worker, &mut ());
        Self { shape, worker, forward, inverse }
    }

    /// Word i of the input, counting down each column in turn, is (i + 1)^3 times an odd constant, mod 2^64.
    fn columns(&self) -> Vec<Vec<P>> {
        let word = |i: usize| (i as u64 + 1).wrapping_pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let column = |number: usize| {
            let mut values = vec![P::zero(&mut ()); (1 << self.shape.log_n) / P::SIZE_FACTOR];
            for (row, value) in P::slice_into_base_slice_mut(&mut values).iter_mut().enumerate() {
                *value = GoldilocksField::from_nonreduced_u64(word((number << self.shape.log_n) + row));
            }
            values
        };
        (0..self.shape.columns).map(column).collect()
    }

    fn extend(&self, mut column: Vec<P>) -> ArcGenericLdeStorage<GoldilocksField, P> {
        let Shape { log_n, log_extension, .. } = self.shape;
        if !self.shape.is_coefficients {
            P::ifft_natural_to_natural::<Global>(&mut column, GoldilocksField::ONE, &self.inverse, &mut ());
        }
        let root = domain_generator_for_size::<GoldilocksField>(1 << (log_n + log_extension));
        let evaluate = |(number, mut block): (usize, Vec<P>)| {
            let mut shift = root.pow_u64((number as u64).reverse_bits().checked_shr(64 - log_extension).unwrap_or(0));
            shift.mul_assign(&GoldilocksField::multiplicative_generator());
            P::fft_natural_to_bitreversed::<Global>(&mut block, shift, &self.forward, &mut ());
            let mut values = GenericPolynomial::new();
            values.storage = block;
            Arc::new(values)
        };
        let blocks = vec![column; 1 << log_extension];
        ArcGenericLdeStorage { storage: blocks.into_iter().enumerate().map(evaluate).collect() }
    }

    fn commit(&self, columns: Vec<Vec<P>>) -> (Vec<ArcGenericLdeStorage<GoldilocksField, P>>, Tree) {
        let extended: Vec<_> = columns.into_iter().map(|column| self.extend(column)).collect();
        let committed = extended.iter().map(|column| column.subset_for_degree(1 << self.shape.log_committed));
        let tree = Tree::construct(committed.collect(), 1 << self.shape.log_cap, &self.worker);
        (extended, tree)
    }
}

fn print_digests(name: &str, digests: &[[GoldilocksField; 4]]) {
    println!("     .{name} = {{");
    for digest in digests {
        println!("         {{{{{}}}}},", digest.map(|word| format!("{:#018x}", word.as_u64_reduced())).join(", "));
    }
    println!("     }},");
}

fn print_vector(shape: Shape) {
    let Shape { log_n, columns, log_extension, log_committed, log_cap, is_coefficients } = shape;
    let committer = Committer::<GoldilocksField>::new(shape);
    let (extended, tree) = committer.commit(committer.columns());
    let words = extended.iter().flat_map(|column| &column.storage).flat_map(|block| &block.storage);
    let checksum = words.fold(0u64, |sum, word| sum.wrapping_mul(3).wrapping_add(word.as_u64_reduced()));
    let leaf = (5 << (log_n + log_committed)) / 7;
    let (leaf_hash, path) = tree.get_proof::<Global>(leaf);
    assert!(Tree::verify_proof_over_cap(&path, &tree.get_cap(), leaf_hash, leaf));

    println!("    {{.shape = {{{log_n}, {columns}, {log_extension}, {log_committed}, {log_cap}, {is_coefficients}}},");
    println!("     .checksum = {checksum:#018x},");
    println!("     .leaf = {leaf},");
    print_digests("cap", &tree.get_cap());
    print_digests("path", &path);
    println!("    }},");
}

fn print_vectors() {
    println!("/* The answers of the boojum crate, written by tests/peers/boojum/record-vectors: do not edit. */");
    println!("/* clang-format off */\n#pragma once\n\n#include \"tests/boojum/vector.h\"\n");
    println!("static const zk_boojum_vector zk_boojum_vectors[] = {{");
    for (log_n, columns, log_extension, log_committed, log_cap, is_coefficients) in [
        (3, 1, 1, 1, 0, false),
        (4, 4, 1, 1, 4, false),
        (5, 8, 3, 3, 1, false),
        (6, 16, 3, 1, 2, true),
        (5, 156, 1, 1, 4, false),
        (7, 9, 2, 2, 2, false),
        (13, 3, 1, 1, 2, false),
        (16, 9, 1, 1, 2, false),
    ] {
        print_vector(Shape { log_n, columns, log_extension, log_committed, log_cap, is_coefficients });
    }
    println!("}};");
}

fn print_time(log_n: u32, columns: usize, duration: Duration) {
    let shape = Shape { log_n, columns, log_extension: 1, log_committed: 1, log_cap: 4, is_coefficients: false };
    let committer = Committer::<MixedGL>::new(shape);
    let mut best = Duration::MAX;
    let deadline = Instant::now() + duration;
    while best == Duration::MAX || Instant::now() < deadline {
        let columns = committer.columns();
        let start = Instant::now();
        let _commitment = std::hint::black_box(committer.commit(columns));
        best = best.min(start.elapsed());
    }
    println!("{{\"best_seconds\":{}}}", best.as_secs_f64());
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args[..] {
        [mode] if mode == "vectors" => print_vectors(),
        [mode, log_n, columns, seconds] if mode == "time" => {
            print_time(log_n.parse()?, columns.parse()?, Duration::try_from_secs_f64(seconds.parse()?)?)
        }
        _ => return Err("usage: boojum-peer vectors | time LOG_N COLUMNS SECONDS".into()),
    }
    Ok(())
}
