//! circom-witnesscalc as a judge and a peer. The crate prints its own times, so a result is the last line.
mod graphs;

use std::{env, error::Error, fs, hint::black_box, path::Path, time::Instant};

use circom_witnesscalc::field::U254;
use circom_witnesscalc::graph::{evaluate, Nodes, VecNodes};
use circom_witnesscalc::storage::proto_deserializer::{deserialize_witnesscalc_graph_from_bytes, InputInfo};
use circom_witnesscalc::{calc_witness, deserialize_and_flatten_inputs};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: witnesscalc-peer write FOLDER | witness GRAPH INPUT WTNS | \
                     time whole|evaluation GRAPH INPUT SECONDS";

fn time<T>(seconds: f64, work: impl Fn() -> T) {
    let (start, mut best) = (Instant::now(), f64::INFINITY);
    while start.elapsed().as_secs_f64() < seconds {
        let round = Instant::now();
        black_box(work());
        best = best.min(round.elapsed().as_secs_f64());
    }
    println!("{{\"best_seconds\": {best}}}");
}

/// Leaves out reading the graph and the input, and writing the witness's file.
fn time_evaluation(seconds: f64, graph: &[u8], input: &str) -> Result {
    let (nodes, wires, InputInfo::V1(signals)) = deserialize_witnesscalc_graph_from_bytes(graph)? else {
        return Err("only graphs of version 001 are timed".into());
    };
    let nodes: &Nodes<U254, VecNodes> = nodes.as_any().downcast_ref().ok_or("the graph is not over BN254")?;
    let mut inputs = vec![U254::from(1); 1 + signals.values().map(|(_, count)| count).sum::<usize>()];
    for (name, values) in deserialize_and_flatten_inputs(input.as_bytes(), &nodes.ff)? {
        let (first, count) = signals[&name];
        inputs[first..first + count].copy_from_slice(&values);
    }
    time(seconds, || evaluate(&nodes.ff, &nodes.nodes, &inputs, &wires, &nodes.constants));
    Ok(())
}

fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["write", folder] => graphs::write_all(Path::new(folder)),
        ["witness", graph, input, wtns] => {
            Ok(fs::write(wtns, calc_witness(&fs::read_to_string(input)?, &fs::read(graph)?)?)?)
        }
        ["time", "whole", graph, input, seconds] => {
            let (graph, input) = (fs::read(graph)?, fs::read_to_string(input)?);
            time(seconds.parse()?, || calc_witness(&input, &graph).expect("the crate takes the input"));
            Ok(())
        }
        ["time", "evaluation", graph, input, seconds] => {
            time_evaluation(seconds.parse()?, &fs::read(graph)?, &fs::read_to_string(input)?)
        }
        _ => Err(USAGE.into()),
    }
}
