use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr;

use crate::error::{call, Error, Result};
use crate::{ffi, Engine, Scalar};

mod sealed {
    /// Only for types that are exactly the words of the group's points: the library reads that many.
    pub trait Group {
        const ID: std::ffi::c_int;
    }
}

/// An affine point: the words of x, then those of y, in Montgomery form. The default, all zero, is infinity.
pub trait Point: sealed::Group + Copy + Default + Send + Sync {}

macro_rules! point {
    ($(#[$doc:meta])* $name:ident, words: $words:literal, id: $id:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub [u64; $words]);

        impl sealed::Group for $name {
            const ID: c_int = $id;
        }
        impl Point for $name {}
    };
}

point!(
    /// A [`Point`] of BN254's G1.
    Bn254G1, words: 8, id: 1
);
point!(
    /// A [`Point`] of BN254's G2: x.c0, x.c1, y.c0, y.c1.
    Bn254G2, words: 16, id: 2
);
point!(
    /// A [`Point`] of BLS12-377's G1.
    Bls12_377G1, words: 12, id: 3
);
point!(
    /// A [`Point`] of BLS12-381's G1.
    Bls12_381G1, words: 12, id: 4
);
point!(
    /// A [`Point`] of BLS12-381's G2: x.c0, x.c1, y.c0, y.c1.
    Bls12_381G2, words: 24, id: 5
);

/// How an MSM's scalars are written. Either way they are below the group's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Times 2^256, as arkworks and halo2curves keep them.
    Montgomery,
    /// Plain integers.
    Integer,
}

impl Form {
    fn flags(self) -> u32 {
        match self {
            Form::Montgomery => 0,
            Form::Integer => ffi::MSM_INTEGERS,
        }
    }
}

impl Engine {
    /// The sum of `scalars[i] * points[i]`. Points are checked to be on the curve, but not for their order.
    pub fn msm<P: Point>(&self, points: &[P], scalars: &[Scalar], form: Form) -> Result<P> {
        if points.len() != scalars.len() {
            return Err(Error::argument(format!(
                "{} points and {} scalars, expected as many of each",
                points.len(),
                scalars.len()
            )));
        }
        let mut sum = P::default();
        let out = ptr::from_mut(&mut sum).cast();
        // SAFETY: both slices have the length given, and `P` is the group's point.
        call(|err| unsafe {
            ffi::zkrig_msm(
                self.as_ptr(),
                P::ID,
                out,
                points.as_ptr().cast(),
                scalars.as_ptr().cast(),
                scalars.len(),
                form.flags(),
                err,
            )
        })?;
        Ok(sum)
    }
}

/// Points that are checked once and kept on the devices, for many MSMs. They may outlive their [`Engine`].
#[derive(Debug)]
pub struct Bases<P: Point>(*mut ffi::Bases, PhantomData<P>);

// SAFETY: the library lets any thread use a handle, and many at once.
unsafe impl<P: Point> Send for Bases<P> {}
// SAFETY: as above.
unsafe impl<P: Point> Sync for Bases<P> {}

impl<P: Point> Bases<P> {
    /// Copies the points to every device that has room for them.
    pub fn new(engine: &Engine, points: &[P]) -> Result<Self> {
        let mut bases = ptr::null_mut();
        // SAFETY: the slice has the length given, and `P` is the group's point.
        call(|err| unsafe {
            ffi::zkrig_bases_new(&mut bases, engine.as_ptr(), P::ID, points.as_ptr().cast(), points.len(), err)
        })?;
        // SAFETY: they were just made, of that group.
        Ok(unsafe { Self::from_ptr(bases) })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        // SAFETY: the handle is live.
        unsafe { ffi::zkrig_bases_count(self.as_ptr()) }
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sum of `scalars[i] * bases[first + i]`.
    pub fn msm(&self, first: usize, scalars: &[Scalar], form: Form) -> Result<P> {
        let mut sum = P::default();
        let out = ptr::from_mut(&mut sum).cast();
        // SAFETY: the slice has the length given, the library checks the range, and `P` is the group's point.
        call(|err| unsafe {
            ffi::zkrig_bases_msm(self.as_ptr(), out, first, scalars.as_ptr().cast(), scalars.len(), form.flags(), err)
        })?;
        Ok(sum)
    }

    /// # Safety
    /// `bases` is a live handle of `P`'s group, which nothing else will free.
    pub(crate) unsafe fn from_ptr(bases: *mut ffi::Bases) -> Self {
        Self(bases, PhantomData)
    }

    pub(crate) fn as_ptr(&self) -> *const ffi::Bases {
        self.0
    }
}

impl<P: Point> Drop for Bases<P> {
    fn drop(&mut self) {
        // SAFETY: no call is using it.
        unsafe { ffi::zkrig_bases_free(self.0) }
    }
}
