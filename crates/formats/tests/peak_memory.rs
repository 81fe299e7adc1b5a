//! Loading an unweighted graph takes under 32 bytes an edge and 48 a vertex, however long its ids.
//! This is a program of its own, so that no other test moves the peak.
#![cfg(target_os = "linux")]

use std::io::{BufWriter, Seek, Write};

use formats::GraphReader;
use graphalg::Graph;

fn resident_bytes(key: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() * 1024
}

#[test]
fn loading_stays_within_its_budget() {
    const EDGES: u64 = 6_000_000;
    const VERTICES: u64 = 200_003;
    let mut file = BufWriter::new(tempfile::tempfile().unwrap());
    for i in 0..EDGES {
        let [from, to] = [i, i * i / 7].map(|n| n % VERTICES * 90_000_000_000_001);
        writeln!(file, "{from} {to}").unwrap();
    }
    let mut file = file.into_inner().unwrap();
    file.rewind().unwrap();
    // Each thread has a few pieces of text in hand, whatever the size of the graph.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let before = resident_bytes("VmRSS:");
    let loaded = pool
        .install(|| GraphReader::default().builder(Graph::builder().undirected(true)).read(file))
        .unwrap();
    let peak = (resident_bytes("VmHWM:") - before) as u64;
    assert_eq!(loaded.graph.vertex_count() as u64, VERTICES);
    assert!(peak < 32 * EDGES + 48 * VERTICES, "{} bytes an edge", peak / EDGES);
}
