//! Graphs for the crate to serialise, each with an input.
use std::{fs, path::Path};

use circom_witnesscalc::field::{bn254_prime, U254};
use circom_witnesscalc::graph::{Node, Nodes, NodesInterface, Operation, TresOperation, UnoOperation, VecNodes};
use circom_witnesscalc::proto::{GraphMetadata, SignalDescription};
use circom_witnesscalc::storage::serialize_witnesscalc_graph;
use circom_witnesscalc::vm2::{InputInfo, Type, TypeField, TypeFieldKind};
use prost::Message;

use crate::Result;

struct Graph {
    nodes: Nodes<U254, VecNodes>,
    wires: Vec<usize>,
    signals: Vec<InputInfo>,
    buses: Vec<Type>,
}

impl Graph {
    /// Node i is input i, and node 0 is the first wire.
    fn new(inputs: usize, signals: Vec<InputInfo>, buses: Vec<Type>) -> Self {
        let mut nodes = Nodes::new(bn254_prime, "bn128", VecNodes::new());
        for input in 0..=inputs {
            nodes.push_noopt(Node::Input(input));
        }
        Self { nodes, wires: vec![0], signals, buses }
    }

    fn constant(&mut self, value: U254) -> usize {
        self.nodes.const_node_idx_from_value(value)
    }

    fn binary(&mut self, operator: Operation, a: usize, b: usize) -> usize {
        self.nodes.push_noopt(Node::Op(operator, a, b)).0
    }

    fn wire(&mut self, node: Node) {
        self.wires.push(self.nodes.push_noopt(node).0);
    }

    fn version_002(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        serialize_witnesscalc_graph(&mut bytes, &self.nodes, &self.wires, &self.signals, &self.buses)?;
        Ok(bytes)
    }

    /// The crate now only reads this version, so its messages are put together here. The prime is left out, as
    /// in the oldest files.
    fn version_001(&self) -> Result<Vec<u8>> {
        let newer = self.version_002()?;
        let trailer = newer.last_chunk().ok_or("the graph has no trailer")?;
        let describe = |signal: &InputInfo| SignalDescription {
            offset: (signal.offset - self.signals[0].offset + 1) as u32,
            len: signal.lengths.iter().product::<usize>() as u32,
        };
        let metadata = GraphMetadata {
            witness_signals: self.wires.iter().map(|&node| node as u32).collect(),
            inputs: self.signals.iter().map(|signal| (signal.name.clone(), describe(signal))).collect(),
            ..Default::default()
        };
        let nodes = &newer[14..u64::from_le_bytes(*trailer) as usize];
        Ok([b"wtns.graph.001", nodes, &metadata.encode_length_delimited_to_vec(), trailer].concat())
    }
}

fn signal(name: &str, offset: usize, lengths: &[usize], bus: Option<&str>) -> InputInfo {
    InputInfo { name: name.into(), offset, lengths: lengths.into(), type_id: bus.map(Into::into) }
}

/// tests/groth16_formats/fixtures/cubic.
fn cubic() -> Graph {
    let mut graph = Graph::new(2, vec![signal("slope", 3, &[], None), signal("x", 4, &[], None)], vec![]);
    let (one, slope, x, five) = (0, 1, 2, graph.constant(U254::from(5)));
    let square = graph.binary(Operation::Mul, x, x);
    let cube = graph.binary(Operation::Mul, square, x);
    let line = graph.binary(Operation::Mul, slope, x);
    let sum = graph.binary(Operation::Add, cube, line);
    let value = graph.binary(Operation::Add, sum, five);
    let inverse = graph.binary(Operation::Div, one, x);
    graph.wires.extend([value, inverse, slope, x, square, cube]);
    graph
}

const CUBIC_INPUT: &str = r#"{"slope": "2", "x": "3"}"#;

/// Zero comes first.
fn edge_values() -> Vec<U254> {
    let (r, n) = (bn254_prime, |value: u64| U254::from(value));
    let mut values = [0, 1, 2, 5, 63, 64, 253, 254, 2013265921, u64::MAX].map(n).to_vec();
    values.extend([n(1) << 64, (n(1) << 128) - n(1), r >> 100, n(1) << 253, (n(1) << 253) - n(1), r / n(3)]);
    values.extend([r >> 1, (r >> 1) + n(1), r - n(254), r - n(65), r - n(1)]);
    values
}

/// Every operator on every pair of those values, as inputs and as constants.
fn operators(values: &[U254]) -> Result<Graph> {
    let mut graph = Graph::new(values.len(), vec![signal("in", 7, &[values.len()], None)], vec![]);
    let both: Vec<_> = values.iter().enumerate().map(|(i, &value)| (i + 1, graph.constant(value))).collect();
    let (zero, one) = (both[0].0, both[1].1);
    for &(a, constant_a) in &both {
        graph.wires.extend([a, constant_a, a]);
        for operator in 0..5 {
            graph.wire(Node::UnoOp(UnoOperation::try_from(operator)?, a));
        }
        for &(b, constant_b) in &both {
            for operator in 0..20 {
                let operator = Operation::try_from(operator)?;
                if operator != Operation::Mod || b != zero {
                    for (a, b) in [(a, b), (a, constant_b), (constant_a, b)] {
                        graph.wire(Node::Op(operator, a, b));
                    }
                }
            }
            graph.wire(Node::TresOp(TresOperation::TernCond, a, b, constant_a));
            // The two pairs of nodes that zkrig joins into one step.
            let shifted = graph.binary(Operation::Shr, a, constant_b);
            graph.wire(Node::Op(Operation::Band, shifted, one));
            let product = graph.binary(Operation::Mul, constant_b, a);
            graph.wire(Node::Op(Operation::Add, b, product));
        }
    }
    Ok(graph)
}

/// Each input is a wire, so the witness shows where every value went.
fn buses() -> Graph {
    let field = |name: &str, kind, offset, base_type_size, dims: &[usize]| TypeField {
        name: name.into(),
        kind,
        offset,
        base_type_size,
        dims: dims.into(),
    };
    let segment = vec![field("tag", TypeFieldKind::Ff, 0, 1, &[]), field("ends", TypeFieldKind::Bus(1), 1, 3, &[2])];
    let point = vec![field("y", TypeFieldKind::Ff, 0, 1, &[2]), field("x", TypeFieldKind::Ff, 2, 1, &[])];
    let buses = vec![Type { name: "Segment".into(), fields: segment }, Type { name: "Point".into(), fields: point }];
    let signals = vec![
        signal("grid", 16, &[2, 2], Some("Point")),
        signal("segment", 5, &[], Some("Segment")),
        signal("plain", 12, &[2, 2], None),
    ];
    let mut graph = Graph::new(23, signals, buses);
    graph.wires.extend(1..=23);
    graph
}

const BUSES_INPUT: &str = r#"{
    "plain": [[8, 9], [10, 11]],
    "segment": {"ends": [{"x": 4, "y": [2, 3]}, {"x": 7, "y": [5, 6]}], "tag": "-1"},
    "grid": [[{"x": 14, "y": [12, 13]}, {"x": 17, "y": [15, 16]}], [{"x": 20, "y": [18, 19]}, {"x": 23, "y": [21, 22]}]]
}"#;

/// Writes NAME.graph and NAME.json for each. cubic-002 is kept as that fixture's circuit.graph, and cubic-001 and
/// buses in tests/fuzz/graph_seeds.
pub fn write_all(folder: &Path) -> Result {
    let values = edge_values();
    let operators = operators(&values)?;
    let edges = format!(r#"{{"in": {:?}}}"#, values.iter().map(U254::to_string).collect::<Vec<_>>());
    for (name, graph, input) in [
        ("cubic-001", cubic().version_001()?, CUBIC_INPUT),
        ("cubic-002", cubic().version_002()?, CUBIC_INPUT),
        ("operators-001", operators.version_001()?, &edges),
        ("operators-002", operators.version_002()?, &edges),
        ("buses", buses().version_002()?, BUSES_INPUT),
    ] {
        fs::write(folder.join(name).with_extension("graph"), graph)?;
        fs::write(folder.join(name).with_extension("json"), input)?;
    }
    Ok(())
}
