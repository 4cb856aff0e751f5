//! Three lookups (of one column, of a pair, and into advice), rotations of all kinds of columns, selectors, and
//! three instance columns: one copied, one queried and one empty. Its permutation needs three products.

use super::Example;
use halo2_axiom::circuit::{Layouter, SimpleFloorPlanner, Value};
use halo2_axiom::halo2curves::bn256::Fr;
use halo2_axiom::plonk::{Advice, Circuit, Column, ConstraintSystem, Error, Fixed, Instance, Selector, TableColumn};
use halo2_axiom::poly::Rotation;

const ROWS: usize = 8;

#[derive(Clone)]
pub struct Columns {
    advice: [Column<Advice>; 5],
    weight: Column<Fixed>,
    table: [TableColumn; 2],
    ends: Column<Instance>,
    is_step: Selector,
    is_used: Selector,
}

pub struct Lookups;

/// Fibonacci's rule from -1 and -2, so that the values fill their 32 bytes.
fn series() -> Vec<Fr> {
    std::iter::successors(Some((-Fr::one(), -Fr::from(2))), |&(a, b)| Some((b, a + b)))
        .map(|p| p.0)
        .take(ROWS)
        .collect()
}

fn offsets() -> Vec<Fr> {
    (0..=ROWS as u64).map(|row| Fr::from(100 + row * row)).collect()
}

impl Example for Lookups {
    const K: u32 = 5;

    fn new(_: u32) -> Self {
        Self
    }

    fn instances(&self) -> Vec<Vec<Fr>> {
        vec![vec![series()[0], series()[ROWS - 1]], offsets(), vec![]]
    }
}

impl Circuit<Fr> for Lookups {
    type Config = Columns;
    type FloorPlanner = SimpleFloorPlanner;
    type Params = ();

    fn without_witnesses(&self) -> Self {
        Self
    }

    fn configure(meta: &mut ConstraintSystem<Fr>) -> Columns {
        let advice @ [term, mix, digit, square, reversed] = [(); 5].map(|()| meta.advice_column());
        // Nothing is assigned to the second, so its commitment is the point at infinity.
        let [weight, zeros] = [(); 2].map(|()| meta.fixed_column());
        let table @ [digits, squares] = [(); 2].map(|()| meta.lookup_table_column());
        let [ends, offset, empty] = [(); 3].map(|()| meta.instance_column());
        let (is_step, is_used) = (meta.selector(), meta.complex_selector());
        advice.into_iter().for_each(|column| meta.enable_equality(column));
        [ends, empty].into_iter().for_each(|column| meta.enable_equality(column));
        meta.enable_equality(zeros);

        meta.create_gate("step", |_| {
            let sum = term.prev() + term.cur();
            let mixed = sum.clone() * weight.next() + offset.prev() * offset.rot(2) * Fr::from(3) + empty.cur();
            [is_step.expr() * (sum - term.next()), is_step.expr() * (-mixed + mix.rot(3))]
        });
        meta.lookup("digit", |_| vec![(is_used.expr() * reversed.cur(), digits)]);
        meta.lookup("square", |_| {
            vec![(is_used.expr() * digit.cur(), digits), (is_used.expr() * square.cur(), squares)]
        });
        meta.lookup_any("among the digits", |cells| {
            vec![(is_used.expr() * reversed.cur(), cells.query_advice(digit, Rotation::cur()))]
        });
        Columns { advice, weight, table, ends, is_step, is_used }
    }

    fn synthesize(&self, columns: Columns, mut layouter: impl Layouter<Fr>) -> Result<(), Error> {
        let number = |value: usize| Fr::from(value as u64);
        layouter.assign_table(
            || "squares",
            |mut table| {
                (0..16).try_for_each(|row| {
                    table.assign_cell(|| "digit", columns.table[0], row, || Value::known(number(row)))?;
                    table.assign_cell(|| "square", columns.table[1], row, || Value::known(number(row * row)))
                })
            },
        )?;
        let [term, mix, digit, square, reversed] = columns.advice;
        let (series, offsets) = (series(), offsets());
        let terms = layouter.assign_region(
            || "rows",
            |mut region| {
                let mut terms = Vec::new();
                for (row, &value) in series.iter().enumerate() {
                    columns.is_used.enable(&mut region, row)?;
                    region.assign_fixed(columns.weight, row, number(row + 7));
                    terms.push(region.assign_advice(term, row, Value::known(value)).cell());
                    region.assign_advice(square, row, Value::known(number(row * row)));
                    let original = region.assign_advice(digit, row, Value::known(number(row))).cell();
                    let copy = region.assign_advice(reversed, ROWS - 1 - row, Value::known(number(row))).cell();
                    region.constrain_equal(original, copy);
                }
                for row in 1..ROWS - 1 {
                    columns.is_step.enable(&mut region, row)?;
                    let mixed = series[row + 1] * number(row + 8) + offsets[row - 1] * offsets[row + 2] * number(3);
                    region.assign_advice(mix, row + 3, Value::known(mixed));
                }
                Ok(terms)
            },
        )?;
        layouter.constrain_instance(terms[0], columns.ends, 0);
        layouter.constrain_instance(terms[ROWS - 1], columns.ends, 1);
        Ok(())
    }
}
