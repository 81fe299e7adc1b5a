//! The commands in the README and the manual work as they are written.

use std::fs;
use std::path::Path;

use crate::{Folder, Run};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const THROUGH_CARGO: &str = "cargo run --release --bin sparsewarp --";

/// The lines of a page's `sh` blocks that run the program, or write a file for it.
fn commands(page: &str) -> Vec<String> {
    let page = page.replace("\\\n", " ").replace(THROUGH_CARGO, "sparsewarp");
    let blocks = page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
    let runs_it = |line: &&str| {
        line.starts_with("sparsewarp ")
            || line.starts_with("printf ")
            || line.contains("| sparsewarp ")
    };
    blocks.flat_map(str::lines).filter(runs_it).map(str::to_owned).collect()
}

/// Each page gets a folder of its own, with the samples in it.
#[test]
fn the_commands_of_each_page_run_in_order() {
    for page in [
        "README.md",
        "crates/cli/README.md",
        "docs/cli.md",
        "docs/formats.md",
        "docs/imaging.md",
        "docs/low-rank.md",
        "docs/mri.md",
        "docs/operators.md",
        "docs/sensing.md",
    ] {
        let folder = Folder::with(&[]);
        let samples = folder.0.path().join("samples");
        fs::create_dir(&samples).unwrap();
        for sample in Path::new(ROOT).join("samples").read_dir().unwrap().map(Result::unwrap) {
            fs::copy(sample.path(), samples.join(sample.file_name())).unwrap();
        }
        let commands = commands(&fs::read_to_string(Path::new(ROOT).join(page)).unwrap());
        assert!(!commands.is_empty(), "{page} has no commands");
        for command in commands {
            let run = Run::of(&mut folder.shell(&command));
            assert_eq!(run.status, 0, "{page}: {command}\n{}", run.stderr);
        }
    }
}

#[test]
fn help_has_examples_and_a_shell_can_complete() {
    let folder = Folder::with(&[]);
    assert!(folder.run("--help").succeeds().stdout.contains("Examples:\n  sparsewarp info"));
    assert!(folder.run("sssp --help").succeeds().stdout.contains("Examples:\n  sparsewarp sssp"));
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            folder.run(&format!("completions {shell}")).succeeds().stdout.contains("personalize")
        );
    }
}
