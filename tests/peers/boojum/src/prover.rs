//! Whole proofs of Boojum's SHA-256 gadget, which is mostly lookups. It is built with and without our patch.
//!
//! `prove BYTES THREADS KEY PROOF` hashes so many bytes, writes the two files, and prints `{"best_seconds": S}` for
//! the time from the finished witness to the proof. `verify KEY PROOF [PART]` prints `accepted` or `refused`, after
//! changing one value in that part of the proof. `other-hashers` prints the caps of two trees that are not ours.

#![allow(incomplete_features)]
#![feature(allocator_api, generic_const_exprs)]

use boojum::{
    algebraic_props::{
        round_function::AbsorptionModeOverwrite,
        sponge::{GoldilocksPoseidon2Sponge, GoldilocksPoseidonSponge},
    },
    blake2::Blake2s256,
    config::{CSConfig, DevCSConfig},
    cs::{
        cs_builder::{new_builder, CsBuilder, CsBuilderImpl},
        cs_builder_reference::CsReferenceImplementationBuilder,
        cs_builder_verifier::CsVerifierBuilder,
        gates::{ConstantsAllocatorGate, FmaGateInBaseFieldWithoutConstant, NopGate, PublicInputGate, ReductionGate},
        implementations::{pow::NoPow, prover::ProofConfig, transcript::GoldilocksPoisedon2Transcript},
        oracle::{merkle_tree::MerkleTreeWithCap, TreeHasher},
        traits::{cs::ConstraintSystem, gate::GatePlacementStrategy::UseGeneralPurposeColumns},
        CSGeometry, GateConfigurationHolder, LookupParameters, StaticToolboxHolder,
    },
    dag::StCircuitResolver,
    field::{
        goldilocks::{GoldilocksExt2, GoldilocksField as F, MixedGL},
        Field,
    },
    gadgets::{
        sha256::sha256,
        tables::{ch4, chunk4bits, maj4, trixor4},
        u8::UInt8,
    },
    worker::Worker,
};
use std::{alloc::Global, error::Error, fs, time::Instant};

type Hasher = GoldilocksPoseidon2Sponge<AbsorptionModeOverwrite>;
type Transcript = GoldilocksPoisedon2Transcript;
type Key = boojum::cs::implementations::verifier::VerificationKey<F, Hasher>;
type Proof = boojum::cs::implementations::proof::Proof<F, Hasher, GoldilocksExt2>;
/// The default one's threads spin as they wait for each other, which takes minutes on a busy machine.
type Resolver = StCircuitResolver<F, <DevCSConfig as CSConfig>::ResolverConfig>;

/// The columns are those of the crate's own benchmark. The extension and the cap are zkSync's base layer's.
const GEOMETRY: CSGeometry = CSGeometry {
    num_columns_under_copy_permutation: 60,
    num_witness_columns: 0,
    num_constant_columns: 4,
    max_allowed_constraint_degree: 4,
};
const LOOKUPS: LookupParameters =
    LookupParameters::UseSpecializedColumnsWithTableIdAsConstant { width: 4, num_repetitions: 8, share_table_id: true };
const CONFIG: ProofConfig = ProofConfig {
    fri_lde_factor: 2,
    merkle_tree_cap_size: 16,
    fri_folding_schedule: None,
    security_level: 100,
    pow_bits: 0,
};

fn with_gates<T: CsBuilderImpl<F, T>>(
    empty: T,
) -> CsBuilder<T, F, impl GateConfigurationHolder<F>, impl StaticToolboxHolder> {
    let gates = new_builder::<T, F>(empty).allow_lookup(LOOKUPS);
    let gates = PublicInputGate::configure_builder(gates, UseGeneralPurposeColumns);
    let gates = ReductionGate::<F, 4>::configure_builder(gates, UseGeneralPurposeColumns);
    let gates = FmaGateInBaseFieldWithoutConstant::configure_builder(gates, UseGeneralPurposeColumns);
    let gates = ConstantsAllocatorGate::configure_builder(gates, UseGeneralPurposeColumns);
    NopGate::configure_builder(gates, UseGeneralPurposeColumns)
}

/// The first four bytes of the digest are public.
fn synthesize(cs: &mut impl ConstraintSystem<F>, bytes: usize) {
    cs.add_lookup_table::<ch4::Ch4Table, 4>(ch4::create_ch4_table());
    cs.add_lookup_table::<maj4::Maj4Table, 4>(maj4::create_maj4_table());
    cs.add_lookup_table::<trixor4::TriXor4Table, 4>(trixor4::create_tri_xor_table());
    cs.add_lookup_table::<chunk4bits::Split4BitChunkTable<1>, 4>(chunk4bits::create_4bit_chunk_split_table::<F, 1>());
    cs.add_lookup_table::<chunk4bits::Split4BitChunkTable<2>, 4>(chunk4bits::create_4bit_chunk_split_table::<F, 2>());
    let message: Vec<_> = (0..bytes).map(|i| UInt8::allocate_checked(cs, (i * i % 251) as u8)).collect();
    for byte in &sha256(cs, &message)[..4] {
        PublicInputGate::new(byte.get_variable()).add_to_cs(cs);
    }
}

fn prove(bytes: usize, worker: &Worker) -> (Key, Proof) {
    let most_rows = (16 * bytes).next_power_of_two().max(1 << 15);
    let empty = CsReferenceImplementationBuilder::<F, MixedGL, DevCSConfig, Resolver>::new(GEOMETRY, most_rows);
    let mut cs = with_gates(empty).build(64 * most_rows);
    synthesize(&mut cs, bytes);
    cs.pad_and_shrink();
    let mut circuit = cs.into_assembly::<Global>();
    let (base, setup, key, tree, ..) =
        circuit.get_full_setup::<Hasher>(worker, CONFIG.fri_lde_factor, CONFIG.merkle_tree_cap_size);
    let witness = circuit.take_witness(worker);

    let start = Instant::now();
    let proof =
        circuit.prove_cpu_basic::<_, Transcript, _, NoPow>(worker, witness, &base, &setup, &tree, &key, CONFIG, ());
    println!("{{\"best_seconds\":{},\"rows\":{}}}", start.elapsed().as_secs_f64(), key.fixed_parameters.domain_size);
    (key, proof)
}

fn tamper(proof: &mut Proof, part: &str) -> Result<(), Box<dyn Error>> {
    let query = proof.queries_per_fri_repetition.last_mut().ok_or("the proof has no queries")?;
    let value = match part {
        "input" => &mut proof.public_inputs[0],
        "cap" => &mut proof.quotient_oracle_cap[0][0],
        "leaf" => &mut query.witness_query.leaf_elements[0],
        "path" => &mut query.stage_2_query.proof[0][0],
        "fri" => &mut query.fri_queries[0].proof[0][0],
        _ => return Err(format!("found the part '{part}', expected input, cap, leaf, path or fri").into()),
    };
    value.add_assign(&F::ONE);
    Ok(())
}

fn verify(key: &Key, proof: &Proof) -> bool {
    let verifier = with_gates(CsVerifierBuilder::<F, GoldilocksExt2>::new_from_parameters(GEOMETRY)).build(());
    verifier.verify::<Hasher, Transcript, NoPow>((), key, proof)
}

fn print_cap<H: TreeHasher<F>>() {
    let (column, worker) = ((0..1024).map(F).collect(), Worker::new_with_num_threads(1));
    let tree = MerkleTreeWithCap::<F, H>::construct_by_chunking_from_flat_sources(&vec![&column], 2, 1, &worker);
    println!("{:?}", tree.get_cap());
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args[..] {
        [mode, bytes, threads, key_path, proof_path] if mode == "prove" => {
            let (key, proof) = prove(bytes.parse()?, &Worker::new_with_num_threads(threads.parse()?));
            fs::write(key_path, bincode::serialize(&key)?)?;
            fs::write(proof_path, bincode::serialize(&proof)?)?;
        }
        [mode, key_path, proof_path, parts @ ..] if mode == "verify" => {
            let key = bincode::deserialize(&fs::read(key_path)?)?;
            let mut proof = bincode::deserialize(&fs::read(proof_path)?)?;
            parts.iter().try_for_each(|part| tamper(&mut proof, part))?;
            println!("{}", if verify(&key, &proof) { "accepted" } else { "refused" });
        }
        [mode] if mode == "other-hashers" => {
            print_cap::<GoldilocksPoseidonSponge<AbsorptionModeOverwrite>>();
            print_cap::<Blake2s256>();
        }
        _ => {
            return Err(
                "usage: boojum-prover prove BYTES THREADS KEY PROOF | verify KEY PROOF [PART] | other-hashers".into()
            )
        }
    }
    Ok(())
}
