use std::ffi::{c_int, c_void};
use std::ptr;

use crate::error::{call, Error, Result};
use crate::{ffi, Engine, Scalar};

mod sealed {
    /// `Field::Element` must be exactly the words of the field's elements: the library reads that many.
    pub trait Id {
        const ID: std::ffi::c_int;
    }
}

/// A field that has transforms.
pub trait Field: sealed::Id {
    /// One element, as it is in memory.
    type Element: Copy + std::fmt::Debug;
}

macro_rules! field {
    ($(#[$doc:meta])* $name:ident, element: $element:ty, id: $id:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl sealed::Id for $name {
            const ID: c_int = $id;
        }
        impl Field for $name {
            type Element = $element;
        }
    };
}

field!(
    /// BN254's scalar field, in Montgomery form. Its generator is 5.
    Bn254Fr, element: Scalar, id: 1
);
field!(
    /// BLS12-377's scalar field, in Montgomery form. Its generator is 22.
    Bls12_377Fr, element: Scalar, id: 2
);
field!(
    /// BLS12-381's scalar field, in Montgomery form. Its generator is 7.
    Bls12_381Fr, element: Scalar, id: 3
);

/// The transform `out[k] = sum of in[j] * (shift * root^k)^j` over n = 2^log_n elements, or its inverse.
#[derive(Clone, Copy, Debug)]
pub struct Ntt<F: Field> {
    log_n: u32,
    root: Option<F::Element>,
    shift: Option<F::Element>,
    flags: u32,
}

impl<F: Field> Ntt<F> {
    /// With the root `generator^((p - 1) / n)`, no shift, and natural order on both sides.
    pub fn forward(log_n: u32) -> Self {
        Self { log_n, root: None, shift: None, flags: 0 }
    }

    /// Undoes the forward transform that has the same root and shift, 1/n included.
    pub fn inverse(log_n: u32) -> Self {
        Self { flags: ffi::NTT_INVERSE, ..Self::forward(log_n) }
    }

    /// Takes another root of order n.
    pub fn root(self, root: F::Element) -> Self {
        Self { root: Some(root), ..self }
    }

    /// Evaluates on, or interpolates from, the coset of this element.
    pub fn shift(self, shift: F::Element) -> Self {
        Self { shift: Some(shift), ..self }
    }

    /// The input is in bit-reversed order. Reversing exactly one side saves a pass.
    pub fn input_reversed(self) -> Self {
        Self { flags: self.flags | ffi::NTT_INPUT_REVERSED, ..self }
    }

    /// The output is to be in bit-reversed order.
    pub fn output_reversed(self) -> Self {
        Self { flags: self.flags | ffi::NTT_OUTPUT_REVERSED, ..self }
    }
}

fn address_or_null<T>(element: &Option<T>) -> *const c_void {
    element.as_ref().map_or(ptr::null(), |element| ptr::from_ref(element).cast())
}

impl Engine {
    /// Transforms, in place, each run of 2^log_n values. After an error of the kinds `Argument` and `Input`
    /// the values are unchanged, and after others unspecified.
    pub fn ntt<F: Field>(&self, ntt: &Ntt<F>, values: &mut [F::Element]) -> Result<()> {
        let Some(n) = 1usize.checked_shl(ntt.log_n).filter(|n| values.len() % n == 0) else {
            return Err(Error::argument(format!("{} values, expected a multiple of 2^{}", values.len(), ntt.log_n)));
        };
        let vectors = values.len() / n;
        let (root, shift) = (address_or_null(&ntt.root), address_or_null(&ntt.shift));
        // SAFETY: the slice holds exactly that many vectors of the field's elements.
        call(|err| unsafe {
            ffi::zkrig_ntt(
                self.as_ptr(),
                F::ID,
                values.as_mut_ptr().cast(),
                ntt.log_n,
                vectors,
                root,
                shift,
                ntt.flags,
                err,
            )
        })
    }
}
