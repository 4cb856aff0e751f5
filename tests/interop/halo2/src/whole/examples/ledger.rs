//! A circuit of halo2-base's, which fills its rows at any k. It pays range-checked amounts and their fees out of a
//! balance, and hashes that with Poseidon as it goes. So its cells are a mix of short limbs and full elements.

use super::Example;
use halo2_axiom::halo2curves::bn256::Fr;
use halo2_base::gates::circuit::{builder::BaseCircuitBuilder, BaseCircuitParams};
use halo2_base::gates::{GateInstructions, RangeChip, RangeInstructions};
use halo2_base::poseidon::hasher::PoseidonSponge;
use halo2_base::{AssignedValue, Context};

const GATE_COLUMNS: usize = 8;
const LOOKUP_COLUMNS: usize = 2;
const RESERVED_ROWS: usize = 16; // for blinding, and for a gate that does not fit a column's end
const PAYMENTS_A_HASH: u64 = 96;
const CELLS_A_STEP: usize = 2600; // more than a payment and a hash

pub type Ledger = BaseCircuitBuilder<Fr>;

/// Gives what is left of the balance.
fn pay(cells: &mut Context<Fr>, range: &RangeChip<Fr>, balance: AssignedValue<Fr>, amount: u64) -> AssignedValue<Fr> {
    let amount = cells.load_witness(Fr::from(amount));
    range.range_check(cells, amount, 64);
    let (fee, _) = range.div_mod(cells, amount, 400u32, 64);
    let total = range.gate().add(cells, amount, fee);
    range.check_less_than(cells, total, balance, 64);
    range.gate().sub(cells, balance, total)
}

impl Example for Ledger {
    const K: u32 = 9;

    fn shape(k: u32) -> BaseCircuitParams {
        BaseCircuitParams {
            k: k as usize,
            num_advice_per_phase: vec![GATE_COLUMNS],
            num_fixed: 1,
            num_lookup_advice_per_phase: vec![LOOKUP_COLUMNS],
            lookup_bits: Some(k as usize - 1),
            num_instance_columns: 1,
        }
    }

    fn new(k: u32) -> Self {
        let mut builder = BaseCircuitBuilder::new(false).use_params(Self::shape(k));
        let range = builder.range_chip();
        let (cells, gate) = (builder.main(0), range.gate());
        let mut sponge = PoseidonSponge::<Fr, 3, 2>::new::<8, 57, 0>(cells);

        let opening = cells.load_witness(Fr::from(u64::MAX));
        let (mut balance, mut digest) = (opening, opening);
        for payment in 1u64.. {
            balance = pay(cells, &range, balance, payment.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24);
            let room = GATE_COLUMNS * ((1 << k) - RESERVED_ROWS) - cells.advice.len();
            let is_last = room < CELLS_A_STEP;
            if is_last || (payment % PAYMENTS_A_HASH == 0 && room > 2 * CELLS_A_STEP) {
                sponge.update(&[balance]);
                digest = sponge.squeeze(cells, gate);
            }
            if is_last {
                break;
            }
        }
        builder.assigned_instances[0] = vec![opening, balance, digest];
        builder
    }

    fn instances(&self) -> Vec<Vec<Fr>> {
        self.assigned_instances.iter().map(|column| column.iter().map(|cell| *cell.value()).collect()).collect()
    }
}
