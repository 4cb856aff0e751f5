//! Gives circom-witnesscalc's build script the Rust for its one C struct.
use std::{io, path::PathBuf};

const BINDINGS: &str = "
    pub type GW_ERROR_CODE = u32;
    pub const GW_ERROR_CODE_ERROR: GW_ERROR_CODE = 1;
    #[repr(C)]
    pub struct gw_status_t { pub code: GW_ERROR_CODE, pub error_msg: *mut std::ffi::c_char }";

pub struct CargoCallbacks;

impl CargoCallbacks {
    pub fn new() -> Self {
        Self
    }
}

#[derive(Default)]
pub struct Builder;

impl Builder {
    pub fn header(self, _: &str) -> Self {
        self
    }

    pub fn allowlist_type(self, _: &str) -> Self {
        self
    }

    pub fn parse_callbacks(self, _: Box<CargoCallbacks>) -> Self {
        self
    }

    pub fn generate(self) -> io::Result<Self> {
        Ok(self)
    }

    pub fn write_to_file(self, path: PathBuf) -> io::Result<()> {
        std::fs::write(path, BINDINGS)
    }
}
