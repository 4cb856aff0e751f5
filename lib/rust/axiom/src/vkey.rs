//! The verifying key's file.

use crate::program::Program;
use crate::{words, Opening, Transcript};
use halo2_axiom::halo2curves::bn256::{Bn256, Fq, Fr, G1Affine, G2Affine};
use halo2_axiom::plonk::{ConstraintSystem, VerifyingKey};
use halo2_axiom::poly::commitment::ParamsProver;
use halo2_axiom::poly::kzg::commitment::ParamsKZG;

const MAGIC: &[u8] = b"halo2 vk";
const VERSION: u32 = 1;

/// The bytes of a verifying key's file, for proofs that are made with this transcript and opening.
///
/// # Panics
/// If the key's constraint system still has selectors, which none from `keygen_vk` or `VerifyingKey::read` has.
pub fn verifying_key(
    params: &ParamsKZG<Bn256>,
    key: &VerifyingKey<G1Affine>,
    transcript: Transcript,
    opening: Opening,
) -> Vec<u8> {
    let (system, domain) = (key.cs(), key.get_domain());
    let mut program = Program::new(system);
    let gates: Vec<u32> = system.gates().iter().flat_map(|gate| gate.polynomials()).map(|p| program.add(p)).collect();
    let lookups: Vec<u32> = (system.lookups().iter())
        .flat_map(|lookup| [lookup.input_expressions(), lookup.table_expressions()])
        .map(|tuple| program.add_tuple(tuple))
        .collect();
    let permuted = system.permutation().get_columns().into_iter().map(|column| program.current_row_query(column));

    let mut header = words([
        transcript as u32,
        opening as u32,
        domain.k(),
        // Not system.degree(), which follows the environment's MAX_DEGREE and so may have changed since keygen.
        domain.get_quotient_poly_degree() as u32 + 1,
        system.blinding_factors() as u32,
        system.num_instance_columns() as u32,
    ]);
    header.extend(key.transcript_repr().to_bytes());
    header.extend([g1_points(&params.get_g()[..1]), g2_point(params.g2()), g2_point(params.s_g2())].concat());

    container(&[
        header,
        words(system.advice_column_phase().into_iter().map(u32::from)),
        words(system.challenge_phase().into_iter().map(u32::from)),
        words(program.queries.concat()),
        program.constants.iter().flat_map(Fr::to_bytes).collect(),
        words(program.instructions.concat()),
        words(gates),
        words(lookups),
        words(permuted),
        g1_points(key.fixed_commitments()),
        g1_points(key.permutation().commitments()),
        gate_names(system),
    ])
}

/// For messages: one for each polynomial, each ended by a zero byte.
fn gate_names(system: &ConstraintSystem<Fr>) -> Vec<u8> {
    let mut names = Vec::new();
    for gate in system.gates() {
        for index in 0..gate.polynomials().len() {
            let name = match gate.constraint_name(index) {
                "" if gate.polynomials().len() == 1 => gate.name().to_owned(),
                "" => format!("{}, constraint {index}", gate.name()),
                constraint => format!("{}, {constraint}", gate.name()),
            };
            names.extend(name.bytes().filter(|&byte| byte != 0).chain([0]));
        }
    }
    names
}

/// Numbers the sections from 0, in the order given.
fn container(sections: &[Vec<u8>]) -> Vec<u8> {
    let mut file = [MAGIC, &words([VERSION, sections.len() as u32])].concat();
    for (number, section) in (0..).zip(sections) {
        file.extend(words([number, section.len() as u32]));
        file.extend(section);
    }
    file
}

fn g1_points(points: &[G1Affine]) -> Vec<u8> {
    points.iter().flat_map(|point| [&point.x, &point.y]).flat_map(Fq::to_bytes).collect()
}

fn g2_point(point: G2Affine) -> Vec<u8> {
    [point.x.c0, point.x.c1, point.y.c0, point.y.c1].iter().flat_map(Fq::to_bytes).collect()
}
