//! halo2-axiom as a program. The scripts compare what its two builds write.

mod circuit;
mod proof;
mod stage;
#[cfg(feature = "whole")]
mod whole;

use anyhow::{bail, Context, Result};
use halo2_axiom::halo2curves::bn256::Bn256;
use halo2_axiom::poly::{commitment::Params, kzg::commitment::ParamsKZG};
use halo2_axiom::SerdeFormat;
use std::{fs, path::Path, time::Duration};

const USAGE: &str = "usage: halo2-peer setup K FOLDER | prove PARAMS PROOF | verify PARAMS PROOF | stage PARAMS \
                     | time-stage K COLUMNS dense|bits SECONDS | whole CIRCUIT FOLDER COMMAND...";

fn set_up(k: u32, folder: &Path) -> Result<()> {
    let params = ParamsKZG::<Bn256>::setup(k, rand::rngs::OsRng);
    for (name, format) in [("processed.params", SerdeFormat::Processed), ("raw.params", SerdeFormat::RawBytes)] {
        let mut bytes = Vec::new();
        params.write_custom(&mut bytes, format)?;
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
}

fn read_params(path: &Path) -> Result<ParamsKZG<Bn256>> {
    let file = fs::File::open(path).with_context(|| format!("opening {}", path.display()))?;
    Ok(ParamsKZG::read(&mut std::io::BufReader::new(file))?)
}

fn print_time(time: Duration) {
    println!("{{\"best_seconds\": {}}}", time.as_secs_f64());
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["setup", k, folder] => set_up(k.parse()?, folder.as_ref())?,
        ["prove", params, path] => {
            let (proof, time) = proof::prove(&read_params(params.as_ref())?)?;
            fs::write(path, proof)?;
            print_time(time);
        }
        ["verify", params, path] => proof::verify(&read_params(params.as_ref())?, &fs::read(path)?)?,
        ["stage", params] => stage::commit(params.as_ref())?.iter().for_each(|column| print!("{column}")),
        ["time-stage", k, columns, kind @ ("dense" | "bits"), seconds] => {
            let seconds = Duration::try_from_secs_f64(seconds.parse()?)?;
            print_time(stage::time(k.parse()?, columns.parse()?, kind == "bits", seconds));
        }
        #[cfg(feature = "whole")]
        ["whole", circuit, folder, ref command @ ..] => whole::run(circuit, folder.as_ref(), command)?,
        _ => bail!(USAGE),
    }
    Ok(())
}
