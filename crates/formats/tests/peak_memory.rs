//! Loading an unweighted graph takes under 32 bytes an edge and 48 a vertex, besides the text of
//! its names. This is a program of its own, so that no other test moves the peak.
#![cfg(target_os = "linux")]

use std::io::{BufWriter, Seek, Write};
use std::process::Command;

use formats::GraphReader;
use graphalg::Graph;

/// Set in the fresh process that measures one case.
const CASE: &str = "SPARSEWARP_PEAK_CASE";

/// The edges, the vertices, what comes before an id's number, and the step between numbers.
const CASES: [(u64, u64, &str, u64); 4] = [
    (3_000_000, 200_003, "", 90_000_000_000_001),
    (3_000_000, 200_003, "", 2),
    (1_000_003, 2_000_006, "", 1_000),
    (1_000_003, 2_000_006, "v", 1),
];

fn resident_bytes(key: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024
}

fn measure((edges, vertices, prefix, step): (u64, u64, &str, u64)) {
    let mut file = BufWriter::new(tempfile::tempfile().unwrap());
    for i in 0..edges {
        let other = if vertices > edges { edges + i } else { i * i / 7 };
        let [from, to] = [i, other].map(|n| n % vertices * step);
        writeln!(file, "{prefix}{from} {prefix}{to}").unwrap();
    }
    let mut file = file.into_inner().unwrap();
    file.rewind().unwrap();
    // Each thread has a few pieces of text in hand, whatever the size of the graph.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let reader = GraphReader::default().builder(Graph::builder().undirected(true));
    let before = resident_bytes("VmRSS:");
    let loaded = pool.install(|| reader.read(file)).unwrap();
    let peak = resident_bytes("VmHWM:") - before;
    assert_eq!(loaded.graph.vertex_count() as u64, vertices);
    let budget = 32 * edges + 48 * vertices;
    println!("{peak} bytes of {budget}");
    assert!(peak < budget);
}

#[test]
fn loading_stays_within_its_budget() {
    if let Ok(case) = std::env::var(CASE) {
        return measure(CASES[case.parse::<usize>().unwrap()]);
    }
    for (number, case) in CASES.iter().enumerate() {
        let mut this_test = Command::new(std::env::current_exe().unwrap());
        let status = this_test.arg("--nocapture").env(CASE, number.to_string()).status().unwrap();
        assert!(status.success(), "{case:?}");
    }
}
