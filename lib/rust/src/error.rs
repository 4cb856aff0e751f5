use std::ffi::{c_char, c_int, CStr};
use std::fmt;

use crate::ffi;

/// What kind of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An impossible size, a wrong option, or a handle from before a `fork()`.
    Argument,
    /// Wrong data: a point off its curve, an element that is not reduced, a damaged file.
    Input,
    /// The work does not fit. The message has the bytes needed and the bytes free.
    Memory,
    /// A file or a thread could not be used.
    System,
    /// A GPU failed or hung.
    Device,
    /// A callback asked to stop.
    Cancelled,
}

/// A failure, which displays as what was found, what was expected and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What every call that can fail gives.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The kind, for programs to branch on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Argument, message: message.into() }
    }

    pub(crate) fn memory(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Memory, message: message.into() }
    }

    pub(crate) fn because(self, cause: impl fmt::Display) -> Self {
        Self { message: format!("{}: {cause}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Copies one of the library's strings.
///
/// # Safety
/// `text` points to a terminated string.
pub(crate) unsafe fn owned(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

/// Runs a C function that ends in `zkrig_error *err`.
pub(crate) fn call(function: impl FnOnce(*mut ffi::Error) -> c_int) -> Result<()> {
    let mut err = ffi::Error { status: 0, message: [0; 512] };
    let kind = match function(&mut err) {
        0 => return Ok(()),
        1 => ErrorKind::Argument,
        2 => ErrorKind::Input,
        3 => ErrorKind::Memory,
        5 => ErrorKind::Device,
        6 => ErrorKind::Cancelled,
        _ => ErrorKind::System,
    };
    // SAFETY: the message began as zeros, and the library terminates what it writes.
    Err(Error { kind, message: unsafe { owned(err.message.as_ptr()) } })
}
