//! The program, as a script would use it.

mod betweenness;
mod centrality;
mod centrality_shared_data;
mod cfl;
mod communities;
mod completion;
mod deconvolving;
#[cfg(target_os = "linux")]
mod driver;
mod graph_answers;
mod graph_formats;
mod graphs;
mod input;
mod line_options;
mod low_rank;
mod machine;
#[cfg(unix)]
mod manual;
mod mri;
mod mri_targets;
mod output;
mod peeling;
mod phantom_scan;
mod recommending;
mod recovering;
mod recovering_complex;
mod recovering_noise;
mod recovering_unknown_noise;
mod regressing;
mod released;
mod routes;
mod sensing;
#[cfg(target_os = "linux")]
mod sensing_memory;
mod sensing_noise;
mod sensing_pictures;
mod sensing_shared_data;
mod sensing_targets;
mod shared_data;
mod spanning;

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const DEVICES: [&str; 2] = ["cpu", "sim"];
const KARATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/karate.txt");

/// A scratch folder to run in.
struct Folder(TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.0.path().join(name), text).unwrap());
        folder
    }

    /// The words of `line` are the arguments; `~` stands for a space within one.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sparsewarp"));
        let words = line
            .split_whitespace()
            .map(|word| if word == "KARATE" { KARATE.into() } else { word.replace('~', " ") });
        command.args(words).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// A script that finds the program on its path.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Command {
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_sparsewarp")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", script]).env("PATH", path).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write_array(&self, name: &str, array: &formats::Array) {
        let file = fs::File::create(self.0.path().join(name)).unwrap();
        match array.is_f32() {
            true => formats::write_npy(file, array.shape(), &array.to_vec::<f32>()).unwrap(),
            false => formats::write_npy(file, array.shape(), &array.to_vec::<f64>()).unwrap(),
        }
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    fn array(&self, name: &str) -> formats::Array {
        formats::ArrayReader::default().read(&self.bytes(name)[..]).unwrap()
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    fn succeeds(self) -> Self {
        self.ends(0, "")
    }

    #[track_caller]
    fn ends(self, status: i32, message: &str) -> Self {
        assert!(
            self.status == status && self.stderr.contains(message),
            "expected {status} and `{message}`: {self:#?}"
        );
        self
    }

    /// The first two columns of the CSV output.
    fn column(&self) -> Vec<(String, f64)> {
        let rows = csv::Reader::from_reader(self.stdout.as_bytes()).into_records();
        rows.map(Result::unwrap).map(|row| (row[0].to_owned(), row[1].parse().unwrap())).collect()
    }
}
