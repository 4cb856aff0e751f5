//! All that a user of snarkVM's `cuda` feature has to add.

fn main() {
    println!("cargo:rerun-if-env-changed=ZKRIG_LIB_DIR");
    if let Ok(folder) = std::env::var("ZKRIG_LIB_DIR") {
        println!("cargo:rustc-link-search=native={folder}");
    }
    println!("cargo:rustc-link-arg=-lzkrig_snarkvm");
}
