use std::ffi::{c_char, c_int, c_void};
use std::marker::PhantomData;
use std::path::Path;
use std::{mem, ptr};

use crate::error::{call, Result};
use crate::{ffi, Bn254G1, Engine, Scalar};

const WIDTH_MONTGOMERY: u32 = 0;

/// The first rows of a column, whose other rows are 0. The default is a column of zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    values: *const c_void,
    rows: u32,
    width: u32,
    borrowed: PhantomData<&'a [u8]>,
}

// SAFETY: it is a shared slice of plain data.
unsafe impl Send for Column<'_> {}
// SAFETY: as above.
unsafe impl Sync for Column<'_> {}

impl<'a> Column<'a> {
    /// Elements in Montgomery form.
    pub fn montgomery(values: &'a [Scalar]) -> Self {
        Self::new(values.as_ptr().cast(), values.len(), WIDTH_MONTGOMERY)
    }

    /// Little-endian integers of 1, 2, 4, 8, 16 or 32 bytes each.
    ///
    /// # Panics
    /// If the bytes are not a whole number of integers of that width.
    pub fn integers(bytes: &'a [u8], width: u32) -> Self {
        let size = width as usize;
        assert!(size > 0 && bytes.len() % size == 0, "{} bytes are not integers of {width} each", bytes.len());
        Self::new(bytes.as_ptr().cast(), bytes.len() / size, width)
    }

    fn new(values: *const c_void, rows: usize, width: u32) -> Self {
        // No circuit has that many rows, so the library refuses the column.
        Self { values, rows: rows.try_into().unwrap_or(u32::MAX), width, borrowed: PhantomData }
    }
}

impl Default for Column<'_> {
    fn default() -> Self {
        Self::montgomery(&[])
    }
}

/// A proving key in memory. A [`Key`] borrows the points and the columns' values, and copies the rest.
#[derive(Clone, Copy, Debug)]
pub struct KeyParts<'a, 'b> {
    /// The bytes of its file, which name the transcript and the opening.
    pub verifying_key: &'b [u8],
    /// The params' 2^k bases for values.
    pub g_lagrange: &'a [Bn254G1],
    /// The fixed columns.
    pub fixed: &'b [Column<'a>],
    /// One for each column of the permutation.
    pub sigmas: &'b [Column<'a>],
}

#[repr(C)]
struct RawParts<'a> {
    size: usize,
    verifying_key: *const u8,
    verifying_key_size: usize,
    g_lagrange: *const Bn254G1,
    point_count: usize,
    fixed: *const Column<'a>,
    fixed_count: usize,
    sigmas: *const Column<'a>,
    sigma_count: usize,
}

#[repr(C)]
pub(super) struct RawKey {
    _opaque: [u8; 0],
}

extern "C" {
    fn zkrig_halo2_key_new(
        out: *mut *mut RawKey,
        engine: *mut ffi::Engine,
        parts: *const RawParts,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_halo2_key_open(
        out: *mut *mut RawKey,
        engine: *mut ffi::Engine,
        path: *const c_char,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_halo2_key_free(key: *mut RawKey);
}

/// A circuit and its setup, for any number of [`Prover`](super::Prover)s at once.
#[derive(Debug)]
pub struct Key<'a> {
    pub(super) raw: *mut RawKey,
    borrowed: PhantomData<&'a [u8]>,
}

// SAFETY: the library lets any thread use a key, and many at once.
unsafe impl Send for Key<'_> {}
// SAFETY: as above.
unsafe impl Sync for Key<'_> {}

impl<'a> Key<'a> {
    /// Reads the verifying key, and checks the other parts' sizes against it.
    pub fn new(engine: &Engine, parts: &KeyParts<'a, '_>) -> Result<Self> {
        let parts = RawParts {
            size: mem::size_of::<RawParts>(),
            verifying_key: parts.verifying_key.as_ptr(),
            verifying_key_size: parts.verifying_key.len(),
            g_lagrange: parts.g_lagrange.as_ptr(),
            point_count: parts.g_lagrange.len(),
            fixed: parts.fixed.as_ptr(),
            fixed_count: parts.fixed.len(),
            sigmas: parts.sigmas.as_ptr(),
            sigma_count: parts.sigmas.len(),
        };
        // SAFETY: each count is its slice's, and what the library keeps lasts for 'a.
        Self::made_by(|out, err| unsafe { zkrig_halo2_key_new(out, engine.as_ptr(), &parts, err) })
    }

    /// Opens a proving key's file, which is read as it is needed and so must not change.
    pub fn open(engine: &Engine, path: impl AsRef<Path>) -> Result<Self> {
        let path = super::terminated(path.as_ref())?;
        // SAFETY: the path is terminated.
        Self::made_by(|out, err| unsafe { zkrig_halo2_key_open(out, engine.as_ptr(), path.as_ptr(), err) })
    }

    pub(super) fn made_by(constructor: impl FnOnce(*mut *mut RawKey, *mut ffi::Error) -> c_int) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call(|err| constructor(&mut raw, err))?;
        Ok(Self { raw, borrowed: PhantomData })
    }
}

impl Drop for Key<'_> {
    fn drop(&mut self) {
        // SAFETY: no call is using it.
        unsafe { zkrig_halo2_key_free(self.raw) }
    }
}
