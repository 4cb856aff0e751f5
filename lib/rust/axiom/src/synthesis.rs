//! Runs a circuit's `synthesize` for its advice alone, a phase at a time.

use crate::column::{self, usable_rows};
use crate::error::{check_count, Error, Result};
use halo2_axiom::circuit::Value;
use halo2_axiom::halo2curves::bn256::{Fr, G1Affine};
use halo2_axiom::halo2curves::ff::{BatchInvert, PrimeField};
use halo2_axiom::plonk::{
    self, Advice, Any, Assigned, Assignment, Challenge, Circuit, Column, ConstraintSystem, Fixed, FloorPlanner,
    Instance, Selector, VerifyingKey,
};
use std::mem;

type Step<T = ()> = std::result::Result<T, plonk::Error>;

/// The advice columns of a circuit of one phase, each without the rows after the last that is assigned. Unlike
/// halo2's `synthesize_witness`, it commits to nothing.
pub fn advice(
    key: &VerifyingKey<G1Affine>,
    circuit: &impl Circuit<Fr>,
    instances: &[impl AsRef<[Fr]>],
) -> Result<Vec<Vec<Fr>>> {
    check_one_phase(key)?;
    column::check_instances(key, instances)?;
    let instances: Vec<&[Fr]> = instances.iter().map(AsRef::as_ref).collect();
    let mut advice = vec![Vec::new(); key.cs().num_advice_columns()];
    synthesize(key, circuit, &instances, &mut |column, values| advice[column] = values, &mut |_| Ok(()))?;
    Ok(advice)
}

fn last_phase(key: &VerifyingKey<G1Affine>) -> u8 {
    key.cs().advice_column_phase().into_iter().max().unwrap_or(0)
}

pub(crate) fn check_one_phase(key: &VerifyingKey<G1Affine>) -> Result<()> {
    match last_phase(key) + 1 {
        1 => Ok(()),
        phases => Err(Error::Argument(format!(
            "the circuit has {phases} phases, so its advice depends on the proof; use create_proof"
        ))),
    }
}

/// Gives `keep` each column as it is finished. After every phase but the last, `commit` sets that phase's among all
/// the challenges.
pub(crate) fn synthesize<C: Circuit<Fr>>(
    key: &VerifyingKey<G1Affine>,
    circuit: &C,
    instances: &[&[Fr]],
    keep: &mut dyn FnMut(usize, Vec<Fr>),
    commit: &mut dyn FnMut(&mut [Fr]) -> Result<()>,
) -> Result<()> {
    let mut system = ConstraintSystem::default();
    #[cfg(feature = "circuit-params")]
    let config = C::configure_with_params(&mut system, circuit.params());
    #[cfg(not(feature = "circuit-params"))]
    let config = C::configure(&mut system);
    check_count("advice columns in the circuit", system.num_advice_columns(), key.cs().num_advice_columns())?;
    check_count("challenges in the circuit", system.num_challenges(), key.cs().num_challenges())?;

    let mut witness = Witness {
        instances,
        keep,
        commit,
        k: key.get_domain().k(),
        usable_rows: usable_rows(key),
        column_phases: key.cs().advice_column_phase(),
        phase: 0,
        last_phase: last_phase(key),
        cells: (0..system.num_advice_columns()).map(|_| Vec::with_capacity(usable_rows(key))).collect(),
        // A circuit cannot be stopped when `commit` fails, so it goes on with values that upset none.
        challenges: vec![Fr::ROOT_OF_UNITY; system.num_challenges()],
        outcome: Ok(()),
    };
    // A circuit either ends its phases itself, or is run once for each.
    loop {
        let run = C::FloorPlanner::synthesize(&mut witness, circuit, config.clone(), key.cs().constants().clone());
        mem::replace(&mut witness.outcome, Ok(())).and(run.map_err(Error::Synthesis))?;
        if witness.phase == witness.last_phase {
            break;
        }
        witness.end_phase()?;
    }
    for (column, cells) in witness.cells.into_iter().enumerate() {
        if witness.column_phases[column] == witness.last_phase {
            (witness.keep)(column, evaluate(&cells));
        }
    }
    Ok(())
}

/// The fractions share one inversion.
fn evaluate(cells: &[Assigned<Fr>]) -> Vec<Fr> {
    let mut inverses: Vec<Fr> = cells.iter().filter_map(Assigned::denominator).collect();
    inverses.iter_mut().batch_invert();
    let mut values: Vec<Fr> = cells.iter().map(Assigned::numerator).collect();
    let fractions = values.iter_mut().zip(cells).filter(|(_, cell)| cell.denominator().is_some());
    fractions.zip(inverses).for_each(|((value, _), inverse)| *value *= inverse);
    values
}

struct Witness<'a> {
    instances: &'a [&'a [Fr]],
    keep: &'a mut dyn FnMut(usize, Vec<Fr>),
    commit: &'a mut dyn FnMut(&mut [Fr]) -> Result<()>,
    k: u32,
    usable_rows: usize,
    column_phases: Vec<u8>,
    phase: u8,
    last_phase: u8,
    /// The circuit holds references to these until its synthesis is over. So each column has room for all its rows
    /// from the start, and never moves. Rows that are not reached take no memory.
    cells: Vec<Vec<Assigned<Fr>>>,
    challenges: Vec<Fr>,
    /// The first failure in a method that cannot return one.
    outcome: Result<()>,
}

impl Witness<'_> {
    fn end_phase(&mut self) -> Result<()> {
        for (column, cells) in self.cells.iter().enumerate() {
            if self.column_phases[column] == self.phase {
                (self.keep)(column, evaluate(cells));
            }
        }
        self.phase += 1;
        (self.commit)(&mut self.challenges)
    }

    fn fail(&mut self, error: impl FnOnce() -> Error) {
        if self.outcome.is_ok() {
            self.outcome = Err(error());
        }
    }
}

impl Assignment<Fr> for Witness<'_> {
    fn assign_advice<'v>(
        &mut self,
        column: Column<Advice>,
        row: usize,
        to: Value<Assigned<Fr>>,
    ) -> Value<&'v Assigned<Fr>> {
        let (index, current_k) = (column.index(), self.k);
        if row >= self.usable_rows {
            self.fail(|| Error::Synthesis(plonk::Error::NotEnoughRowsAvailable { current_k }));
            return Value::unknown();
        }
        let (cells, mut is_known) = (&mut self.cells[index], false);
        let stored = to.map(|value| {
            is_known = true;
            if cells.len() <= row {
                cells.resize(row + 1, Assigned::Zero);
            }
            // SAFETY: the row is within the column, which outlasts synthesis. As with halo2's own prover, the
            // trait leaves it to the circuit not to use the reference after that, or once it assigns the cell again.
            unsafe {
                let cell = cells.as_mut_ptr().add(row);
                cell.write(value);
                &*cell
            }
        });
        if !is_known && self.column_phases[index] == self.phase {
            self.fail(|| Error::Argument(format!("the circuit has no value for advice column {index}, row {row}")));
        }
        stored
    }

    fn query_instance(&self, column: Column<Instance>, row: usize) -> Step<Value<Fr>> {
        let value = self.instances.get(column.index()).and_then(|values| values.get(row));
        value.map(|&value| Value::known(value)).ok_or(plonk::Error::BoundsFailure)
    }

    fn get_challenge(&self, challenge: Challenge) -> Value<Fr> {
        if challenge.phase() < self.phase {
            Value::known(self.challenges[challenge.index()])
        } else {
            Value::unknown()
        }
    }

    /// No advice follows the last phase, so that ends with the synthesis.
    fn next_phase(&mut self) {
        if self.phase == self.last_phase {
            return;
        }
        if self.outcome.is_ok() {
            self.outcome = self.end_phase();
        } else {
            self.phase += 1;
        }
    }

    // The rest is in the key already.

    fn enter_region<R: Into<String>, N: FnOnce() -> R>(&mut self, _: N) {}

    fn exit_region(&mut self) {}

    fn annotate_column<A: FnOnce() -> R, R: Into<String>>(&mut self, _: A, _: Column<Any>) {}

    fn push_namespace<R: Into<String>, N: FnOnce() -> R>(&mut self, _: N) {}

    fn pop_namespace(&mut self, _: Option<String>) {}

    fn assign_fixed(&mut self, _: Column<Fixed>, _: usize, _: Assigned<Fr>) {}

    fn copy(&mut self, _: Column<Any>, _: usize, _: Column<Any>, _: usize) {}

    fn enable_selector<A: FnOnce() -> R, R: Into<String>>(&mut self, _: A, _: &Selector, _: usize) -> Step {
        Ok(())
    }

    fn fill_from_row(&mut self, _: Column<Fixed>, _: usize, _: Value<Assigned<Fr>>) -> Step {
        Ok(())
    }
}
