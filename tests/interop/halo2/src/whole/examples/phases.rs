//! Two phases, each with a challenge. The second phase's column, which lies between two of the first's,
//! evaluates the public digits as a polynomial at the first challenge.

use super::Example;
use halo2_axiom::circuit::{Layouter, SimpleFloorPlanner, Value};
use halo2_axiom::halo2curves::bn256::Fr;
use halo2_axiom::plonk::{
    Advice, Challenge, Circuit, Column, ConstraintSystem, Error, FirstPhase, Instance, SecondPhase, Selector,
};

const DIGITS: [u64; 5] = [3, 1, 4, 1, 5];

#[derive(Clone)]
pub struct Columns {
    digit: Column<Advice>,
    sum: Column<Advice>,
    square: Column<Advice>,
    public: Column<Instance>,
    point: Challenge,
    is_used: Selector,
}

#[derive(Clone, Copy)]
pub struct Phases {
    /// Otherwise the prover has to run it once for each.
    pub ends_its_phase: bool,
}

impl Example for Phases {
    const K: u32 = 4;

    fn new(_: u32) -> Self {
        Self { ends_its_phase: true }
    }

    fn instances(&self) -> Vec<Vec<Fr>> {
        vec![DIGITS.map(Fr::from).to_vec()]
    }
}

impl Circuit<Fr> for Phases {
    type Config = Columns;
    type FloorPlanner = SimpleFloorPlanner;
    type Params = ();

    fn without_witnesses(&self) -> Self {
        *self
    }

    fn configure(meta: &mut ConstraintSystem<Fr>) -> Columns {
        let (digit, sum, square) = (meta.advice_column(), meta.advice_column_in(SecondPhase), meta.advice_column());
        let (weight, point) = (meta.challenge_usable_after(SecondPhase), meta.challenge_usable_after(FirstPhase));
        let (public, is_used) = (meta.instance_column(), meta.selector());
        meta.enable_equality(digit);
        meta.enable_equality(public);
        meta.create_gate("Horner's rule, and squares", |_| {
            let step = sum.cur() * point.expr() + digit.cur() - sum.next();
            [is_used.expr() * (step + weight.expr() * (digit.cur().square() - square.cur()))]
        });
        Columns { digit, sum, square, public, point, is_used }
    }

    fn synthesize(&self, columns: Columns, mut layouter: impl Layouter<Fr>) -> Result<(), Error> {
        let cells = layouter.assign_region(
            || "digits",
            |mut region| {
                let mut cells = Vec::new();
                for (row, digit) in DIGITS.map(Fr::from).into_iter().enumerate() {
                    columns.is_used.enable(&mut region, row)?;
                    cells.push(region.assign_advice(columns.digit, row, Value::known(digit)).cell());
                    region.assign_advice(columns.square, row, Value::known((digit.square() * digit, digit)));
                }
                if self.ends_its_phase {
                    region.next_phase();
                }
                // A fraction over 0 counts as 0.
                region.assign_advice(columns.sum, 0, Value::known((Fr::one(), Fr::zero())));
                let (point, mut sum) = (region.get_challenge(columns.point), Value::known(Fr::zero()));
                for (row, digit) in DIGITS.map(Fr::from).into_iter().enumerate() {
                    sum = sum * point + Value::known(digit);
                    region.assign_advice(columns.sum, row + 1, sum);
                }
                Ok(cells)
            },
        )?;
        cells.into_iter().enumerate().for_each(|(row, cell)| layouter.constrain_instance(cell, columns.public, row));
        Ok(())
    }
}
