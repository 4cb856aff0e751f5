//! circom-witnesscalc depends on this crate, and uses nothing of it.
