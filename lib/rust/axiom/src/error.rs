use halo2_axiom::plonk;
use std::{fmt, io};

/// Why a file or a proof could not be made.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The arguments do not fit the key.
    Argument(String),
    /// The circuit's synthesis failed.
    Synthesis(plonk::Error),
    /// The writer failed.
    Io(io::Error),
    /// libzkrig refused the witness, naming the constraint and the row, or could not do the work.
    #[cfg(feature = "prove")]
    Library(zkrig::Error),
}

/// What every call that can fail gives.
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(message) => formatter.write_str(message),
            Self::Synthesis(error) => write!(formatter, "synthesis failed: {error}"),
            Self::Io(error) => error.fmt(formatter),
            #[cfg(feature = "prove")]
            Self::Library(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[cfg(feature = "prove")]
impl From<zkrig::Error> for Error {
    fn from(error: zkrig::Error) -> Self {
        Self::Library(error)
    }
}

/// For `?` in code that was written for halo2's prover. `Transcript` is its only error that can hold a message.
impl From<Error> for plonk::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Synthesis(error) => error,
            other => Self::Transcript(io::Error::other(other)),
        }
    }
}

/// Fails unless there are as many of `what` as the key has.
pub(crate) fn check_count(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Argument(format!("there are {found} {what}, and the key has {expected}")))
}
