//! One gate, and no instances, lookups or copies. It asks for a higher degree than it needs, so the last
//! pieces of its quotient are zero, and their commitments are the point at infinity.

use super::Example;
use halo2_axiom::circuit::{Layouter, SimpleFloorPlanner, Value};
use halo2_axiom::halo2curves::bn256::Fr;
use halo2_axiom::plonk::{Advice, Circuit, Column, ConstraintSystem, Error, Fixed};

pub struct Bare;

impl Example for Bare {
    const K: u32 = 3;

    fn new(_: u32) -> Self {
        Self
    }

    fn instances(&self) -> Vec<Vec<Fr>> {
        vec![]
    }
}

impl Circuit<Fr> for Bare {
    type Config = (Column<Advice>, Column<Fixed>);
    type FloorPlanner = SimpleFloorPlanner;
    type Params = ();

    fn without_witnesses(&self) -> Self {
        Self
    }

    fn configure(meta: &mut ConstraintSystem<Fr>) -> Self::Config {
        let (root, square) = (meta.advice_column(), meta.fixed_column());
        meta.set_minimum_degree(6);
        meta.create_gate("root", |_| [square.cur() * (root.cur().square() - square.cur())]);
        (root, square)
    }

    fn synthesize(&self, (root, square): Self::Config, mut layouter: impl Layouter<Fr>) -> Result<(), Error> {
        layouter.assign_region(
            || "root",
            |mut region| {
                region.assign_fixed(square, 0, Fr::from(49));
                region.assign_advice(root, 0, Value::known(Fr::from(7)));
                Ok(())
            },
        )
    }
}
