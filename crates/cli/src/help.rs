//! The examples in `--help`, and `sparsewarp completions`

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::session::{Common, Outcome};

/// The program's own help shows those that are marked, and each command's help shows all of its own.
const EXAMPLES: &[(bool, &str)] = &[
    (true, "info roads.gr.gz"),
    (false, "info flights.csv --columns origin,destination,minutes"),
    (true, "bfs roads.mtx --source 1 -o levels.csv"),
    (false, "sssp roads.gr --source 1 --report run.json"),
    (false, "sssp roads.gr --source 1 --source 70 --target 500"),
    (false, "spanning cables.csv --undirected -o backbone.csv"),
    (false, "reach follows.csv --source ann --source bob --hops 2"),
    (false, "triangles friends.txt --undirected -o clustering.csv"),
    (false, "components friends.txt -o components.json"),
    (false, "components links.csv --strong"),
    (false, "cores friends.txt -o cores.csv"),
    (false, "order depends_on.csv --reverse"),
    (false, "communities friends.txt --undirected"),
    (true, "pagerank friends.txt --undirected --top 10"),
    (false, "pagerank links.csv --weighted --personalize home"),
    (false, "betweenness friends.txt --undirected --samples 500 --top 10"),
    (false, "betweenness roads.gr --weighted --edges -o traffic.csv"),
    (false, "centrality friends.txt --undirected --measure harmonic --top 10"),
    (false, "centrality citations.csv --measure katz --alpha 0.01"),
    (false, "hits links.csv -o scores.csv"),
    (false, "degrees payments.csv --weighted"),
    (false, "recommend follows.csv --sources users.txt --top 10"),
    (false, "similar friends.txt --source ann --measure adamic-adar --top 10"),
    (false, "apsp roads.gr -o distances.npy"),
    (false, "apsp roads.gr --path 1 500"),
    (true, "recover --matrix A.npy --measurements y.npy --method htp --sparsity 50 -o x.npy"),
    (false, "recover --matrix A.mtx --measurements y.csv --method lasso --lambda-ratio 0.05"),
    (true, "regress patients.csv --target progression --cv 5 --standardize --plot path.svg"),
    (false, "regress train.svm --alpha 0.01 --l1-ratio 0.5 --predict test.svm"),
    (false, "recover --matrix D.npy --measurements patches.npy --method omp --noise-std 0.1"),
    (
        false,
        "recover --kernel blur.npy --measurements stars.png --method lasso --lambda-ratio 0.01",
    ),
    (false, "denoise noisy.png --lambda 0.1 -o clean.png"),
    (false, "complete table.csv -o filled.csv"),
    (false, "complete survey.csv --rank 5 -o filled.csv"),
    (false, "complete ratings.csv --triplets --cv --predict pairs.csv"),
    (false, "separate frames.npy --low-rank background.npy --sparse moving.npy"),
    (true, "sense photo.png --ratio 0.25 -o photo.npz"),
    (true, "reconstruct photo.npz --reference photo.png -o recovered.png"),
    (true, "mri kspace.npy -o image.png"),
    (false, "mri kspace.cfl --maps maps.cfl --prior tv --reference truth.cfl -o image.cfl"),
    (false, "sense photo.png --ratio 0.25 --noise-std 0.1 -o noisy.npz"),
    (false, "reconstruct noisy.npz --lambda 0.05 -o recovered.png"),
    (false, "reconstruct noisy.npz --prior wavelet --wavelet db4 --shifts 8 -o recovered.png"),
    (false, "phase --method amp --plot phase.svg"),
    (false, "threshold x.npy --keep 100 -o sparse.npy"),
    (false, "generate kronecker --scale 20 --weighted -o graph.txt"),
    (false, "generate scan --size 256 --image truth.npy -o kspace.npy"),
    (false, "ptx bfs_level --sm 90"),
    (false, "parity --only pagerank"),
    (false, "completions bash"),
];

const EXIT_STATUS: &str =
    "Exit status: 0 done; 1 bad input or failure; 2 wrong usage; 3 stopped without converging.";

fn listed(is_wanted: impl Fn(bool, &str) -> bool) -> String {
    let wanted = EXAMPLES.iter().filter(|&&(is_marked, line)| is_wanted(is_marked, line));
    wanted.map(|(_, line)| format!("\n  sparsewarp {line}")).collect()
}

/// A command that has examples of its own keeps them.
pub fn with_examples(program: Command) -> Command {
    let overview = format!("Examples:{}\n\n{EXIT_STATUS}", listed(|is_marked, _| is_marked));
    program.after_help(overview).mut_subcommands(|command| {
        let own = listed(|_, line| line.split(' ').next() == Some(command.get_name()));
        match own.is_empty() || command.get_after_help().is_some() {
            true => command,
            false => command.after_help(format!("Examples:{own}")),
        }
    })
}

#[derive(Args)]
pub struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::program(), "sparsewarp", &mut script);
        common.listing()?.write(|out| out.write_all(&script))?;
        Ok(Outcome::Done)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_example_is_valid_usage() {
        for (_, line) in super::EXAMPLES {
            let words = ["sparsewarp"].into_iter().chain(line.split(' '));
            crate::program()
                .try_get_matches_from(words)
                .unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
