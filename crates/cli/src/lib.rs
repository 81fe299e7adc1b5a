//! The `sparsewarp` program. It is a library only so that the Python package can hold it too, and
//! promises no API.

mod chart;
mod complex_files;
mod digits;
mod files;
mod generate;
mod graph;
mod help;
mod interrupt;
mod machine;
mod output;
mod parity;
mod plot;
mod sensing;
mod session;
mod table;
mod terminal;
mod usage;

use std::ffi::OsString;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use session::{Common, InPrecision, Outcome, TextOptions};
use usage::Usage;

/// The commands that read no text, some of which have a `--columns` of their own.
const WITHOUT_TEXT: [&str; 6] = ["generate", "phase", "devices", "ptx", "parity", "completions"];

/// Graph analytics and compressed sensing, on an NVIDIA GPU or the CPU.
#[derive(Parser)]
#[command(name = "sparsewarp", version)]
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
    /// Shortest paths from the nearest source: each vertex's distance and parent, or one route
    Sssp(graph::Sssp),
    /// Find a minimum or maximum spanning forest
    Spanning(graph::Spanning),
    /// Which vertices each of several sources can reach
    Reach(graph::Reach),
    /// Count triangles, and find local clustering coefficients
    Triangles(graph::Triangles),
    /// Find weakly or strongly connected components
    Components(graph::Components),
    /// Find how deep in the graph each vertex lies: its core number
    Cores(graph::Cores),
    /// Order the vertices so that every edge leads forwards, or list a cycle
    Order(graph::Order),
    /// Find communities, by label propagation, Leiden or Louvain
    Communities(graph::Communities),
    /// Rank a graph's vertices
    Pagerank(graph::PageRank),
    /// Find the vertices or edges that most shortest paths go through
    Betweenness(graph::Betweenness),
    /// Score each vertex by closeness, harmonic, eigenvector or Katz centrality
    Centrality(graph::Centrality),
    /// Score each vertex as a hub and as an authority
    Hits(graph::Hits),
    /// Count, or weigh, the edges that reach and leave each vertex
    Degrees(graph::Degrees),
    /// Recommend vertices to each of many sources, by personalised PageRank
    Recommend(graph::Recommend),
    /// Find the vertices whose neighbours are most like a source's
    Similar(graph::Similar),
    /// Shortest paths between all pairs of vertices
    Apsp(graph::Apsp),
    /// Recover a sparse signal from linear measurements
    Recover(sensing::Recover),
    /// Fit a sparse linear model to a table: the LASSO, the elastic net or groups
    Regress(sensing::Regress),
    /// Shrink or drop the small values of an array
    Threshold(sensing::Threshold),
    /// Flatten the noise in a signal or a picture, by total variation
    Denoise(sensing::Denoise),
    /// Fill in the unknown cells of a matrix of low rank
    Complete(sensing::Complete),
    /// Split a matrix into one of low rank and a sparse one, by robust PCA
    Separate(sensing::Separate),
    /// Take compressed measurements of a picture
    Sense(sensing::Sense),
    /// Recover a picture from the measurements that `sense` took
    Reconstruct(sensing::Reconstruct),
    /// Reconstruct an image from an undersampled MRI scan with several coils
    Mri(sensing::Mri),
    /// Measure how sparse a signal must be for a solver to recover it
    Phase(sensing::Phase),
    /// Make seeded inputs
    #[command(subcommand)]
    Generate(generate::Generate),
    /// List the CPU and the GPUs; if there is no GPU, say why
    Devices,
    /// List the kernels, or print one's PTX
    Ptx(machine::Ptx),
    /// Run every algorithm on the CPU and on a GPU (or else the simulator), and compare
    Parity(parity::Parity),
    /// Print a script that lets a shell complete these commands
    Completions(help::Completions),
}

fn program() -> clap::Command {
    help::with_examples(Cli::command()).mut_subcommands(|command| {
        if WITHOUT_TEXT.contains(&command.get_name()) {
            command
        } else {
            TextOptions::augment_args(command)
        }
    })
}

fn parse(matches: &ArgMatches) -> Result<Cli, clap::Error> {
    let mut cli = Cli::from_arg_matches(matches)?;
    if let Some((_, own)) = matches.subcommand().filter(|(name, _)| !WITHOUT_TEXT.contains(name)) {
        cli.common.text = TextOptions::from_arg_matches(own)?;
    }
    Ok(cli)
}

fn run(arguments: Vec<OsString>) -> anyhow::Result<Outcome> {
    let matches = program().get_matches_from(arguments);
    let Cli { command, common } = parse(&matches).unwrap_or_else(|error| error.exit());
    files::check_distinct(&program(), &matches)?;
    interrupt::watch()?;
    if let Some(threads) = common.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match command {
        Command::Info(command) => command.run(&common),
        Command::Bfs(command) => command.run(&common),
        Command::Sssp(command) => command.run(&common),
        Command::Spanning(command) => command.run(&common),
        Command::Reach(command) => command.run(&common),
        Command::Triangles(command) => command.run(&common),
        Command::Components(command) => command.run(&common),
        Command::Cores(command) => command.run(&common),
        Command::Order(command) => command.run(&common),
        Command::Communities(command) => command.run(&common),
        Command::Pagerank(command) => command.run(&common),
        Command::Betweenness(command) => command.run(&common),
        Command::Centrality(command) => command.run(&common),
        Command::Hits(command) => command.run(&common),
        Command::Degrees(command) => command.run(&common),
        Command::Recommend(command) => command.run(&common),
        Command::Similar(command) => command.run(&common),
        Command::Apsp(command) => command.run(&common),
        Command::Recover(command) => command.run(&common),
        Command::Regress(command) => command.run(&common),
        Command::Threshold(command) => command.run(&common),
        Command::Denoise(command) => command.run(&common),
        Command::Complete(command) => command.run(&common),
        Command::Separate(command) => command.run(&common),
        Command::Sense(command) => command.run(&common),
        Command::Reconstruct(command) => command.run(&common),
        Command::Mri(command) => command.run(&common),
        Command::Phase(command) => command.run(&common),
        Command::Generate(command) => command.run(&common),
        Command::Devices => machine::devices(&common),
        Command::Ptx(command) => command.run(&common),
        Command::Parity(command) => command.run(&common),
        Command::Completions(command) => command.run(&common),
    }
}

/// Runs the program, whose name is the first argument, and gives its exit status. It takes over the
/// signals and may end the process, so call it once and last.
#[doc(hidden)]
pub fn main(arguments: Vec<OsString>) -> u8 {
    match run(arguments) {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::NotConverged) => 3,
        Err(error) => {
            terminal::tell(format_args!("error: {error:#}"));
            if error.is::<Usage>() { 2 } else { 1 }
        }
    }
}
