//! halo2's proofs, params files and commitment stage, for KZG over BN254. Elements are in Montgomery form.
//!
//! ```no_run
//! use zkrig::halo2::{Commit, ParamsFile};
//! use zkrig::{Bases, Engine};
//!
//! # fn read_column(_: usize, _: &mut [zkrig::Scalar]) {}
//! # fn spill(_: usize, _: usize, _: &[zkrig::Scalar]) {}
//! let engine = Engine::new()?;
//! let g_lagrange = Bases::new(&engine, &ParamsFile::open("K22.params")?.g_lagrange(&engine)?)?;
//! let commitments = Commit::new(35, &read_column).parts(3, &spill).run(&g_lagrange)?;
//! # Ok::<(), zkrig::Error>(())
//! ```

mod key;
mod prover;
mod zkwasm;

pub use key::{Column, Key, KeyParts};
pub use prover::{Prover, Transcript};
pub use zkwasm::ZkWasmSetup;

use std::any::Any;
use std::ffi::{c_char, c_int, c_uint, c_void, CString};
use std::os::unix::ffi::OsStrExt;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{mem, ptr, slice};

use crate::error::{call, Error, Result};
use crate::{ffi, Bases, Bn254G1, Engine, Scalar};

#[repr(C)]
struct Callbacks {
    size: usize,
    context: *mut c_void,
    fill: unsafe extern "C" fn(*mut c_void, usize, *mut Scalar) -> c_int,
    take_coefficients: Option<unsafe extern "C" fn(*mut c_void, usize, *const Scalar) -> c_int>,
    take_part: Option<unsafe extern "C" fn(*mut c_void, usize, usize, *const Scalar) -> c_int>,
}

extern "C" {
    fn zkrig_halo2_params_k(k: *mut c_uint, path: *const c_char, err: *mut ffi::Error) -> c_int;
    fn zkrig_halo2_params_read(
        engine: *mut ffi::Engine,
        g: *mut Bn254G1,
        g_lagrange: *mut Bn254G1,
        k: c_uint,
        path: *const c_char,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_halo2_commit(
        g_lagrange: *const ffi::Bases,
        commitments: *mut Bn254G1,
        columns: usize,
        log_extension: c_uint,
        callbacks: *const Callbacks,
        err: *mut ffi::Error,
    ) -> c_int;
}

fn points(count: usize) -> Result<Vec<Bn254G1>> {
    let mut points = Vec::new();
    points.try_reserve_exact(count).map_err(|_| Error::memory(format!("the system has no room for {count} points")))?;
    points.resize(count, Bn254G1::default());
    Ok(points)
}

fn terminated(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_bytes()).map_err(|_| Error::argument("the path has a NUL in it"))
}

/// A params file in zkWasm's layout, or in halo2's raw or processed one.
#[derive(Clone, Debug)]
pub struct ParamsFile {
    path: CString,
    k: u32,
}

impl ParamsFile {
    /// Reads the header, and checks the file's length against it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = terminated(path.as_ref())?;
        let mut k = 0;
        // SAFETY: the path is terminated.
        call(|err| unsafe { zkrig_halo2_params_k(&mut k, path.as_ptr(), err) })?;
        Ok(Self { path, k })
    }

    /// Each set has 2^k points.
    pub fn k(&self) -> u32 {
        self.k
    }

    /// Reads and checks the bases for coefficients.
    pub fn g(&self, engine: &Engine) -> Result<Vec<Bn254G1>> {
        self.read(engine, |points| (points, ptr::null_mut()))
    }

    /// Reads and checks the bases for values.
    pub fn g_lagrange(&self, engine: &Engine) -> Result<Vec<Bn254G1>> {
        self.read(engine, |points| (ptr::null_mut(), points))
    }

    fn read(&self, engine: &Engine, aim: fn(*mut Bn254G1) -> (*mut Bn254G1, *mut Bn254G1)) -> Result<Vec<Bn254G1>> {
        let mut points = points(1 << self.k)?;
        let (g, g_lagrange) = aim(points.as_mut_ptr());
        // SAFETY: there is room for 2^k points, and the library refuses a file that has since got another k.
        call(|err| unsafe {
            zkrig_halo2_params_read(engine.as_ptr(), g, g_lagrange, self.k, self.path.as_ptr(), err)
        })?;
        Ok(points)
    }
}

type Fill<'a> = &'a (dyn Fn(usize, &mut [Scalar]) + Sync);
type TakeCoefficients<'a> = &'a (dyn Fn(usize, &[Scalar]) + Sync);
type TakePart<'a> = &'a (dyn Fn(usize, usize, &[Scalar]) + Sync);

/// The commitment stage. It holds a few columns at a time, however many there are.
///
/// One column's closures are called in order on one thread, and those of different columns overlap. If one
/// panics, the stage stops and [`run`](Self::run) carries the panic on.
#[derive(Clone, Copy)]
pub struct Commit<'a> {
    columns: usize,
    log_extension: u32,
    fill: Fill<'a>,
    take_coefficients: Option<TakeCoefficients<'a>>,
    take_part: Option<TakePart<'a>>,
}

impl<'a> Commit<'a> {
    /// `fill(column, values)` writes a column's values over zeros.
    pub fn new(columns: usize, fill: Fill<'a>) -> Self {
        Self { columns, log_extension: 0, fill, take_coefficients: None, take_part: None }
    }

    /// Also interpolates each column, and calls `take(column, coefficients)`.
    pub fn coefficients(self, take: TakeCoefficients<'a>) -> Self {
        Self { take_coefficients: Some(take), ..self }
    }

    /// Also extends each column 2^log_extension-fold, and calls `take(column, part, values)` for each part. Row
    /// `i` of a part is row `(i << log_extension) + part` of halo2's extended column.
    pub fn parts(self, log_extension: u32, take: TakePart<'a>) -> Self {
        Self { log_extension, take_part: Some(take), ..self }
    }

    /// Gives the columns' commitments. A column has as many rows as there are bases, which is a power of two.
    pub fn run(&self, g_lagrange: &Bases<Bn254G1>) -> Result<Vec<Bn254G1>> {
        let mut commitments = points(self.columns)?;
        let run = Run { commit: self, rows: g_lagrange.len(), panic: Mutex::new(None) };
        let callbacks = Callbacks {
            size: mem::size_of::<Callbacks>(),
            context: ptr::from_ref(&run).cast_mut().cast(),
            fill,
            take_coefficients: self.take_coefficients.and(Some(take_coefficients)),
            take_part: self.take_part.and(Some(take_part)),
        };
        let out = commitments.as_mut_ptr();
        // SAFETY: there is a point for each column, and `run` outlives the call, after which no callback runs.
        let outcome = call(|err| unsafe {
            zkrig_halo2_commit(g_lagrange.as_ptr(), out, self.columns, self.log_extension, &callbacks, err)
        });
        if let Some(panic) = run.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
        outcome.map(|()| commitments)
    }
}

/// The callbacks' context.
struct Run<'a> {
    commit: &'a Commit<'a>,
    rows: usize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Run<'_> {
    /// A panic must not unwind into C.
    fn guard(&self, closure: impl FnOnce()) -> c_int {
        let Err(panic) = catch_unwind(AssertUnwindSafe(closure)) else { return 0 };
        self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
        1
    }
}

// The library passes each of these the context that it was given, and `rows` elements that nothing else uses.

unsafe extern "C" fn fill(context: *mut c_void, column: usize, values: *mut Scalar) -> c_int {
    let run = &*context.cast::<Run>();
    values.write_bytes(0, run.rows);
    run.guard(|| (run.commit.fill)(column, slice::from_raw_parts_mut(values, run.rows)))
}

unsafe extern "C" fn take_coefficients(context: *mut c_void, column: usize, coefficients: *const Scalar) -> c_int {
    let run = &*context.cast::<Run>();
    let coefficients = slice::from_raw_parts(coefficients, run.rows);
    run.commit.take_coefficients.map_or(0, |take| run.guard(|| take(column, coefficients)))
}

unsafe extern "C" fn take_part(context: *mut c_void, column: usize, part: usize, values: *const Scalar) -> c_int {
    let run = &*context.cast::<Run>();
    let values = slice::from_raw_parts(values, run.rows);
    run.commit.take_part.map_or(0, |take| run.guard(|| take(column, part, values)))
}
