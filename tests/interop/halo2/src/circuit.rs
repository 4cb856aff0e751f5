//! A circuit with what real ones have: a custom gate, lookups, copies, a public output, and columns of
//! bits and bytes beside full ones. Each of its chains runs x' = x^3 + byte + 256 * bit down the rows, and
//! starts where the one before it ended.

use halo2_axiom::circuit::{Layouter, SimpleFloorPlanner, Value};
use halo2_axiom::halo2curves::bn256::Fr;
use halo2_axiom::plonk::{Advice, Circuit, Column, ConstraintSystem, Error, Expression, Fixed, Instance, TableColumn};
use halo2_axiom::poly::Rotation;

const CHAINS: usize = 3;
const RESERVED_ROWS: usize = 16; // halo2 fills the last few with random values

#[derive(Clone, Copy)]
struct Chain {
    state: Column<Advice>,
    byte: Column<Advice>,
    bit: Column<Advice>,
}

#[derive(Clone)]
pub struct Columns {
    chains: [Chain; CHAINS],
    enabled: Column<Fixed>,
    bytes: TableColumn,
    output: Column<Instance>,
}

#[derive(Clone)]
pub struct CubeChains {
    steps: usize,
}

/// The nine bits that enter a chain at a row.
fn input(chain: usize, row: usize) -> u64 {
    ((row * CHAINS + chain) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 55
}

fn advance(state: Fr, input: u64) -> Fr {
    state.square() * state + Fr::from(input)
}

impl CubeChains {
    /// Fills 2^k rows. The table of bytes needs k >= 9.
    pub fn new(k: u32) -> Self {
        Self { steps: (1 << k) - RESERVED_ROWS }
    }

    pub fn output(&self) -> Fr {
        (0..CHAINS).flat_map(|chain| (0..self.steps).map(move |row| input(chain, row))).fold(Fr::one(), advance)
    }
}

impl Circuit<Fr> for CubeChains {
    type Config = Columns;
    type FloorPlanner = SimpleFloorPlanner;
    type Params = ();

    fn without_witnesses(&self) -> Self {
        self.clone()
    }

    fn configure(meta: &mut ConstraintSystem<Fr>) -> Columns {
        let (enabled, bytes, output) = (meta.fixed_column(), meta.lookup_table_column(), meta.instance_column());
        meta.enable_equality(output);
        let chains = [(); CHAINS].map(|()| {
            let [state, byte, bit] = [(); 3].map(|()| meta.advice_column());
            meta.enable_equality(state);
            meta.create_gate("step", |cells| {
                let enabled = cells.query_fixed(enabled, Rotation::cur());
                let next = cells.query_advice(state, Rotation::next());
                let [state, byte, bit] = [state, byte, bit].map(|column| cells.query_advice(column, Rotation::cur()));
                [
                    enabled.clone() * (state.clone().square() * state + byte + bit.clone() * Fr::from(256) - next),
                    enabled * bit.clone() * (bit - Expression::Constant(Fr::one())),
                ]
            });
            meta.lookup("byte", |cells| {
                vec![(cells.query_fixed(enabled, Rotation::cur()) * cells.query_advice(byte, Rotation::cur()), bytes)]
            });
            Chain { state, byte, bit }
        });
        Columns { chains, enabled, bytes, output }
    }

    fn synthesize(&self, columns: Columns, mut layouter: impl Layouter<Fr>) -> Result<(), Error> {
        layouter.assign_table(
            || "bytes",
            |mut table| {
                (0..256).try_for_each(|row| {
                    table.assign_cell(|| "byte", columns.bytes, row, || Value::known(Fr::from(row as u64)))
                })
            },
        )?;
        let last = layouter.assign_region(
            || "chains",
            |mut region| {
                for row in 0..self.steps {
                    region.assign_fixed(columns.enabled, row, Fr::one());
                }
                let (mut state, mut end) = (Fr::one(), None);
                for (index, chain) in columns.chains.iter().enumerate() {
                    let start = region.assign_advice(chain.state, 0, Value::known(state)).cell();
                    if let Some(end) = end {
                        region.constrain_equal(end, start);
                    }
                    for row in 0..self.steps {
                        let input = input(index, row);
                        state = advance(state, input);
                        region.assign_advice(chain.byte, row, Value::known(Fr::from(input & 255)));
                        region.assign_advice(chain.bit, row, Value::known(Fr::from(input >> 8)));
                        end = Some(region.assign_advice(chain.state, row + 1, Value::known(state)).cell());
                    }
                }
                end.ok_or(Error::Synthesis)
            },
        )?;
        layouter.constrain_instance(last, columns.output, 0);
        Ok(())
    }
}
