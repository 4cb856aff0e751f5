//! Enough to compile circom-witnesscalc's `wtns_from_u256_witness`, which graphs do not use.
pub struct Fr;

impl Fr {
    pub const MODULUS: Fr = Fr;

    pub fn to_bytes_le(&self) -> Vec<u8> {
        unimplemented!("this build has no arkworks")
    }
}
