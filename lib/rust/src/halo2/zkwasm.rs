use std::ffi::{c_char, c_int};
use std::path::Path;

use super::terminated;
use crate::error::{call, Result};
use crate::{ffi, Engine, Scalar};

const GWC: u32 = 1;
const BLAKE2B: u32 = 2;

extern "C" {
    fn zkrig_zkwasm_convert(
        engine: *mut ffi::Engine,
        key_path: *const c_char,
        params_path: *const c_char,
        circuit_path: *const c_char,
        digest: *const Scalar,
        flags: u32,
        err: *mut ffi::Error,
    ) -> c_int;
}

/// The files of a zkWasm setup, to be made into the file that [`Key::open`](super::Key::open) takes.
///
/// ```no_run
/// # let (engine, digest) = (zkrig::Engine::new()?, [0; 4]);
/// zkrig::halo2::ZkWasmSetup::new(&"K22.params", &"app.circuit.finalized.data", digest).convert(&engine, "app.pk")?;
/// # Ok::<(), zkrig::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ZkWasmSetup<'a> {
    params: &'a Path,
    circuit: &'a Path,
    digest: Scalar,
    flags: u32,
}

impl<'a> ZkWasmSetup<'a> {
    /// For proofs with the Poseidon transcript and SHPLONK. `digest` is the element that the verifying key's
    /// `hash_into` gives a transcript, in Montgomery form.
    pub fn new(
        params: &'a (impl AsRef<Path> + ?Sized),
        circuit: &'a (impl AsRef<Path> + ?Sized),
        digest: Scalar,
    ) -> Self {
        Self { params: params.as_ref(), circuit: circuit.as_ref(), digest, flags: 0 }
    }

    /// Opens by GWC instead.
    pub fn gwc(self) -> Self {
        Self { flags: self.flags | GWC, ..self }
    }

    /// Has the BLAKE2b transcript instead.
    pub fn blake2b(self) -> Self {
        Self { flags: self.flags | BLAKE2B, ..self }
    }

    /// Writes the proving key's file, whole or not at all.
    pub fn convert(&self, engine: &Engine, key: impl AsRef<Path>) -> Result<()> {
        let (key, params, circuit) = (terminated(key.as_ref())?, terminated(self.params)?, terminated(self.circuit)?);
        // SAFETY: the paths are terminated.
        call(|err| unsafe {
            zkrig_zkwasm_convert(
                engine.as_ptr(),
                key.as_ptr(),
                params.as_ptr(),
                circuit.as_ptr(),
                &self.digest,
                self.flags,
                err,
            )
        })
    }
}
