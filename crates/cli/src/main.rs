//! The `sparsewarp` program.

mod generate;
mod graph;
#[allow(dead_code, reason = "the sensing commands are moving over to it")]
mod input;
mod machine;
mod output;
mod parity;
mod sensing;
mod session;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use session::{Common, Outcome, Usage};

const EXAMPLES: &str = "\
Examples:
  sparsewarp pagerank friends.txt --undirected --top 10
  sparsewarp bfs roads.mtx --source 1 -o levels.csv
  sparsewarp recover --matrix A.npy --measurements y.npy --method iht --sparsity 50 -o x.npy

Exit status: 0 done; 1 bad input or failure; 2 wrong usage; 3 stopped without converging.";

/// Graph analytics and compressed sensing, on an NVIDIA GPU or the CPU.
#[derive(Parser)]
#[command(name = "sparsewarp", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Describe a graph file
    Info(graph::Info),
    /// Breadth-first search: each vertex's level and parent
    Bfs(graph::Bfs),
    /// Shortest paths from one vertex: each vertex's distance and parent
    Sssp(graph::Sssp),
    /// Which vertices each of several sources can reach
    Reach(graph::Reach),
    /// Count triangles, and find local clustering coefficients
    Triangles(graph::Triangles),
    /// Find weakly connected components
    Components(graph::Components),
    /// Find communities by label propagation
    Communities(graph::Communities),
    /// Rank a graph's vertices
    Pagerank(graph::PageRank),
    /// Shortest paths between all pairs of vertices
    Apsp(graph::Apsp),
    /// Recover a sparse signal from linear measurements
    Recover(sensing::Recover),
    /// Shrink or drop the small values of an array
    Threshold(sensing::Threshold),
    /// Make seeded inputs
    #[command(subcommand)]
    Generate(generate::Generate),
    /// List the CPU and the GPUs; if there is no GPU, say why
    Devices,
    /// List the kernels, or print one's PTX
    Ptx(machine::Ptx),
    /// Run every algorithm on the CPU and on a GPU (or else the simulator), and compare
    Parity(parity::Parity),
}

fn run(Cli { command, common }: Cli) -> anyhow::Result<Outcome> {
    if let Some(threads) = common.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match command {
        Command::Info(command) => command.run(&common),
        Command::Bfs(command) => command.run(&common),
        Command::Sssp(command) => command.run(&common),
        Command::Reach(command) => command.run(&common),
        Command::Triangles(command) => command.run(&common),
        Command::Components(command) => command.run(&common),
        Command::Communities(command) => command.run(&common),
        Command::Pagerank(command) => command.run(&common),
        Command::Apsp(command) => command.run(&common),
        Command::Recover(command) => command.run(&common),
        Command::Threshold(command) => command.run(&common),
        Command::Generate(command) => command.run(&common),
        Command::Devices => machine::devices(&common),
        Command::Ptx(command) => command.run(&common),
        Command::Parity(command) => command.run(&common),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::NotConverged) => ExitCode::from(3),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
