//! Finds libzkrig: in `ZKRIG_LIB_DIR` if that is set, else through pkg-config.

use std::env;
use std::path::PathBuf;
use std::process::{self, Command};

fn folder_from_pkg_config() -> Option<PathBuf> {
    let program = env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let output = Command::new(program).args(["--variable=libdir", "zkrig"]).output().ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    // pkg-config escapes spaces, for a shell.
    output.status.success().then(|| folder.trim_end().replace("\\ ", " ").into())
}

fn fail(message: &str) -> ! {
    eprintln!("{message}");
    process::exit(1)
}

fn main() {
    for variable in ["ZKRIG_LIB_DIR", "PKG_CONFIG", "PKG_CONFIG_PATH"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    let named = env::var_os("ZKRIG_LIB_DIR").filter(|folder| !folder.is_empty());
    let Some(folder) = named.map(PathBuf::from).or_else(folder_from_pkg_config) else {
        fail("libzkrig was not found through pkg-config; install it, or set ZKRIG_LIB_DIR to the folder that holds it")
    };

    let is_static = env::var_os("CARGO_FEATURE_STATIC").is_some();
    let file = folder.join(if is_static { "libzkrig.a" } else { "libzkrig.so" });
    if !file.is_absolute() || !file.exists() {
        fail(&format!(
            "{} was not found; set ZKRIG_LIB_DIR to the full path of the folder that holds it",
            file.display()
        ));
    }
    println!("cargo:rerun-if-changed={}", file.display());
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib={}=zkrig", if is_static { "static" } else { "dylib" });
}
