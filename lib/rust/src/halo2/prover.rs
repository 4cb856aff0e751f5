use std::any::Any;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::{io, mem, ptr, slice};

use super::key::{Column, Key, RawKey};
use crate::error::{call, Result};
use crate::{ffi, Bn254G1, Scalar};

/// A transcript of the caller's own. What `is_sent` is part of the proof, and the rest is only hashed. An error
/// ends the proof with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled), and a panic is carried on.
pub trait Transcript {
    /// Takes an element.
    fn take_scalar(&mut self, scalar: Scalar, is_sent: bool) -> io::Result<()>;
    /// Takes a commitment, which may be infinity.
    fn take_point(&mut self, point: Bn254G1, is_sent: bool) -> io::Result<()>;
    /// Gives the next challenge.
    fn squeeze(&mut self) -> io::Result<Scalar>;
}

#[repr(C)]
struct Callbacks {
    size: usize,
    context: *mut c_void,
    take_scalar: unsafe extern "C" fn(*mut c_void, *const Scalar, c_int) -> c_int,
    take_point: unsafe extern "C" fn(*mut c_void, *const Bn254G1, c_int) -> c_int,
    squeeze: unsafe extern "C" fn(*mut c_void, *mut Scalar) -> c_int,
}

#[repr(C)]
struct RawProver {
    _opaque: [u8; 0],
}

extern "C" {
    fn zkrig_halo2_prover_new(
        out: *mut *mut RawProver,
        key: *mut RawKey,
        instances: *const Column,
        instance_count: usize,
        transcript: *const Callbacks,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_halo2_prover_free(prover: *mut RawProver);
    fn zkrig_halo2_prover_commit(
        prover: *mut RawProver,
        challenges: *mut Scalar,
        challenge_count: usize,
        advice: *const Column,
        advice_count: usize,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_halo2_prover_finish(
        prover: *mut RawProver,
        proof: *mut *const u8,
        size: *mut usize,
        advice: *const Column,
        advice_count: usize,
        err: *mut ffi::Error,
    ) -> c_int;
}

/// One proof in the making. It borrows its key, its transcript and each phase's advice.
///
/// ```no_run
/// use zkrig::halo2::{Column, Key, Prover};
///
/// let key = Key::open(&zkrig::Engine::new()?, "circuit.pk")?;
/// let advice = [Column::integers(&[3, 1, 4], 1), Column::integers(&[9, 1, 16], 1)];
/// let proof = Prover::new(&key, &[Column::integers(&[26], 1)])?.finish(&advice)?;
/// # Ok::<(), zkrig::Error>(())
/// ```
#[derive(Debug)]
pub struct Prover<'a> {
    raw: *mut RawProver,
    /// From a `Box`. The library holds the same pointer.
    context: *mut Context<'a>,
    borrowed: PhantomData<&'a Key<'a>>,
}

impl<'a> Prover<'a> {
    /// With the transcript that the key names. An instance column has exactly the values that the verifier will
    /// be given.
    pub fn new(key: &'a Key, instances: &[Column]) -> Result<Self> {
        Self::start(key, instances, None)
    }

    /// With the caller's transcript, which is called on the caller's thread.
    pub fn with_transcript(key: &'a Key, instances: &[Column], transcript: &'a mut dyn Transcript) -> Result<Self> {
        Self::start(key, instances, Some(transcript))
    }

    fn start(key: &'a Key, instances: &[Column], transcript: Option<&'a mut dyn Transcript>) -> Result<Self> {
        let has_transcript = transcript.is_some();
        let context = Box::into_raw(Box::new(Context { transcript, stop: None }));
        let mut prover = Self { raw: ptr::null_mut(), context, borrowed: PhantomData };
        let size = mem::size_of::<Callbacks>();
        let callbacks = Callbacks { size, context: context.cast(), take_scalar, take_point, squeeze };
        let callbacks = if has_transcript { ptr::from_ref(&callbacks) } else { ptr::null() };
        // SAFETY: the count is the slice's, and the context lasts as long as the prover.
        let outcome = call(|err| unsafe {
            zkrig_halo2_prover_new(&mut prover.raw, key.raw, instances.as_ptr(), instances.len(), callbacks, err)
        });
        prover.explain(outcome).map(|()| prover)
    }

    /// Ends any phase but the last. `advice` has an entry for each advice column, of which this phase's are read.
    /// `challenges` has one for each of the circuit's challenges, of which this phase's are set.
    pub fn commit(&mut self, advice: &[Column<'a>], challenges: &mut [Scalar]) -> Result<()> {
        let (out, count) = (challenges.as_mut_ptr(), challenges.len());
        // SAFETY: the counts are the slices', and the values last for 'a, in which the prover is invariant.
        let outcome =
            call(|err| unsafe { zkrig_halo2_prover_commit(self.raw, out, count, advice.as_ptr(), advice.len(), err) });
        self.explain(outcome)
    }

    /// Ends the last phase, and gives the proof once it is verified.
    pub fn finish(mut self, advice: &[Column]) -> Result<Vec<u8>> {
        let (mut proof, mut size) = (ptr::null(), 0);
        // SAFETY: the count is the slice's, and the prover is freed before this returns.
        let outcome = call(|err| unsafe {
            zkrig_halo2_prover_finish(self.raw, &mut proof, &mut size, advice.as_ptr(), advice.len(), err)
        });
        self.explain(outcome)?;
        // SAFETY: the bytes last as long as the prover.
        Ok(unsafe { slice::from_raw_parts(proof, size) }.to_vec())
    }

    /// Adds to a call's outcome why the transcript stopped it, if it did.
    fn explain(&mut self, outcome: Result<()>) -> Result<()> {
        // SAFETY: no callback runs between calls.
        match unsafe { (*self.context).stop.take() } {
            Some(Stop::Panic(panic)) => resume_unwind(panic),
            Some(Stop::Error(cause)) => outcome.map_err(|error| error.because(cause)),
            None => outcome,
        }
    }
}

impl Drop for Prover<'_> {
    fn drop(&mut self) {
        // SAFETY: no call is using either, and the library lets go of the context first.
        unsafe {
            zkrig_halo2_prover_free(self.raw);
            drop(Box::from_raw(self.context));
        }
    }
}

enum Stop {
    Error(io::Error),
    Panic(Box<dyn Any + Send>),
}

struct Context<'a> {
    transcript: Option<&'a mut dyn Transcript>,
    stop: Option<Stop>,
}

/// A panic must not unwind into C.
///
/// # Safety
/// `context` is a prover's, and that prover is in a call.
unsafe fn guard(context: *mut c_void, step: impl FnOnce(&mut dyn Transcript) -> io::Result<()>) -> c_int {
    let Context { transcript: Some(transcript), stop } = &mut *context.cast::<Context>() else { return 1 };
    *stop = match catch_unwind(AssertUnwindSafe(|| step(*transcript))) {
        Ok(outcome) => outcome.err().map(Stop::Error),
        Err(panic) => Some(Stop::Panic(panic)),
    };
    stop.is_some().into()
}

// The library passes each of these the context that it was given, and one aligned element or point.

unsafe extern "C" fn take_scalar(context: *mut c_void, scalar: *const Scalar, is_sent: c_int) -> c_int {
    guard(context, |transcript| transcript.take_scalar(*scalar, is_sent != 0))
}

unsafe extern "C" fn take_point(context: *mut c_void, point: *const Bn254G1, is_sent: c_int) -> c_int {
    guard(context, |transcript| transcript.take_point(*point, is_sent != 0))
}

unsafe extern "C" fn squeeze(context: *mut c_void, challenge: *mut Scalar) -> c_int {
    guard(context, |transcript| transcript.squeeze().map(|value| *challenge = value))
}
