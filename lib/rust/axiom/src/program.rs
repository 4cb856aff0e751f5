//! Turns a circuit's expression trees into one list of instructions, in which equal terms appear once. The
//! numbers here are those of proofs/halo2/program.h and circuit.h.

use halo2_axiom::halo2curves::bn256::Fr;
use halo2_axiom::plonk::{Any, Column, ConstraintSystem, Expression};
use halo2_axiom::poly::Rotation;
use std::collections::HashMap;

#[derive(Clone, Copy)]
enum Opcode {
    Constant,
    Query,
    Challenge,
    Theta,
    Negate,
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy)]
enum Kind {
    Advice,
    Fixed,
    Instance,
}

type Query = [u32; 3];
type Instruction = [u32; 3];

fn query(kind: Kind, column: usize, rotation: Rotation) -> Query {
    [kind as u32, column as u32, rotation.0 as u32]
}

#[derive(Default)]
pub struct Program {
    pub queries: Vec<Query>,
    pub constants: Vec<Fr>,
    pub instructions: Vec<Instruction>,
    query_indices: HashMap<Query, u32>,
    constant_indices: HashMap<Fr, u32>,
    instruction_indices: HashMap<Instruction, u32>,
}

/// The item's index in the list, to which it is added if it is new.
fn intern<T: Copy + Eq + std::hash::Hash>(list: &mut Vec<T>, indices: &mut HashMap<T, u32>, item: T) -> u32 {
    *indices.entry(item).or_insert_with(|| {
        list.push(item);
        list.len() as u32 - 1
    })
}

impl Program {
    /// Has the system's queries, in the order of their evaluations in a proof, and no instructions yet.
    pub fn new(system: &ConstraintSystem<Fr>) -> Self {
        let advice = system.advice_queries().iter().map(|(column, at)| query(Kind::Advice, column.index(), *at));
        let fixed = system.fixed_queries().iter().map(|(column, at)| query(Kind::Fixed, column.index(), *at));
        let instance = system.instance_queries().iter().map(|(column, at)| query(Kind::Instance, column.index(), *at));
        let queries: Vec<Query> = advice.chain(fixed).chain(instance).collect();
        Self { query_indices: queries.iter().copied().zip(0..).collect(), queries, ..Self::default() }
    }

    /// Needs a column of the permutation, for which halo2 makes that query.
    pub fn current_row_query(&self, column: Column<Any>) -> u32 {
        let kind = match column.column_type() {
            Any::Advice(_) => Kind::Advice,
            Any::Fixed => Kind::Fixed,
            Any::Instance => Kind::Instance,
        };
        self.query_indices[&query(kind, column.index(), Rotation::cur())]
    }

    /// Gives the instruction whose value is the expression's.
    pub fn add(&mut self, expression: &Expression<Fr>) -> u32 {
        let (opcode, a, b) = match expression {
            Expression::Constant(value) => return self.constant(*value),
            Expression::Advice(cell) => return self.load(query(Kind::Advice, cell.column_index(), cell.rotation())),
            Expression::Fixed(cell) => return self.load(query(Kind::Fixed, cell.column_index(), cell.rotation())),
            Expression::Instance(cell) => {
                return self.load(query(Kind::Instance, cell.column_index(), cell.rotation()))
            }
            Expression::Selector(_) => panic!("zkrig: the key still has selectors; make it with keygen_vk"),
            Expression::Challenge(challenge) => (Opcode::Challenge, challenge.index() as u32, 0),
            Expression::Negated(a) => (Opcode::Negate, self.add(a), 0),
            Expression::Sum(a, b) => match &**b {
                Expression::Negated(b) => (Opcode::Subtract, self.add(a), self.add(b)),
                _ => (Opcode::Add, self.add(a), self.add(b)),
            },
            Expression::Product(a, b) => (Opcode::Multiply, self.add(a), self.add(b)),
            Expression::Scaled(a, factor) => (Opcode::Multiply, self.add(a), self.constant(*factor)),
        };
        self.emit(opcode, a, b)
    }

    /// One side of a lookup, as a polynomial in theta with the first expression highest.
    pub fn add_tuple(&mut self, tuple: &[Expression<Fr>]) -> u32 {
        let Some((first, rest)) = tuple.split_first() else { return self.constant(Fr::zero()) };
        let mut sum = self.add(first);
        for expression in rest {
            let theta = self.emit(Opcode::Theta, 0, 0);
            let (scaled, term) = (self.emit(Opcode::Multiply, sum, theta), self.add(expression));
            sum = self.emit(Opcode::Add, scaled, term);
        }
        sum
    }

    fn constant(&mut self, value: Fr) -> u32 {
        let index = intern(&mut self.constants, &mut self.constant_indices, value);
        self.emit(Opcode::Constant, index, 0)
    }

    fn load(&mut self, query: Query) -> u32 {
        self.emit(Opcode::Query, self.query_indices[&query], 0)
    }

    fn emit(&mut self, opcode: Opcode, a: u32, b: u32) -> u32 {
        let commutes = matches!(opcode, Opcode::Add | Opcode::Multiply);
        let (a, b) = if commutes && a > b { (b, a) } else { (a, b) };
        intern(&mut self.instructions, &mut self.instruction_indices, [opcode as u32, a, b])
    }
}
