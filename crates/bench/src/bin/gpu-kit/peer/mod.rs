//! Hands jobs to PyTorch, and checks its answers against the CPU's.

mod request;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jobs::Task;
use serde_json::Value;

use crate::child::{Child, Reply};
use crate::subject::{Solved, Subject};

/// The first is the program.
const SCRIPTS: [(&str, &str); 5] = [
    ("torch_jobs.py", include_str!("../../../../gpu-peers/torch_jobs.py")),
    ("graphs.py", include_str!("../../../../gpu-peers/graphs.py")),
    ("matrices.py", include_str!("../../../../gpu-peers/matrices.py")),
    ("mri.py", include_str!("../../../../gpu-peers/mri.py")),
    ("signals.py", include_str!("../../../../gpu-peers/signals.py")),
];
/// In a run of the whole kit, the step's own limit comes first.
const PATIENCE: Duration = Duration::from_secs(600);

/// Why PyTorch cannot be timed here, if it cannot.
pub fn obstacle() -> Option<&'static str> {
    let probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec('torch') is None)";
    match Command::new("python3").args(["-c", probe]).output() {
        Err(_) => Some("python3 is not installed"),
        Ok(output) => (!output.status.success()).then_some("PyTorch is not installed"),
    }
}

/// Whether the scripts have a job for a task.
pub fn can_do(task: &Task) -> bool {
    !matches!(task, Task::Components(_) | Task::Reach(_))
}

/// One Python process for all jobs, because PyTorch takes seconds to start.
pub struct Peer {
    /// Holds its scripts, inputs and answers.
    folder: PathBuf,
    python: Option<Child>,
}

impl Peer {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), python: None }
    }

    /// A rehearsal runs PyTorch on the CPU, which gives no time.
    fn start(&self, Subject { gpu, .. }: &Subject) -> Result<Child> {
        for (name, text) in SCRIPTS {
            fs::write(self.folder.join(name), text)?;
        }
        let description = gpu.to_string();
        let address = description.split(' ').next().filter(|_| !gpu.is_simulated());
        let mut command = Command::new("python3");
        command.args([SCRIPTS[0].0, address.unwrap_or("cpu")]).current_dir(&self.folder);
        Child::start(&mut command).context("cannot start python3")
    }

    pub fn time(&mut self, subject: &mut Subject, name: &str) -> Result<Value> {
        let python = self.python.take().map_or_else(|| self.start(subject), Ok)?;
        let python = self.python.insert(python);
        let Solved { job, expected, .. } = &*subject.solve(name)?;
        let task = job.task.as_ref().context("PyTorch has no such job")?;
        let request = request::for_task(&self.folder, task)?;
        let result = match python.ask(&request.to_string(), Instant::now() + PATIENCE)? {
            Reply::Result(result) => result,
            Reply::Ended { log, .. } => bail!("PyTorch failed: {log}"),
            Reply::TimedOut { log } => bail!("PyTorch did not finish: {log}"),
        };
        if result["skipped"].is_null() {
            let found = take_answer(&self.folder.join("answer"), task)?;
            job.compare(expected, &found).context("PyTorch disagrees with the CPU")?;
        }
        Ok(result)
    }
}

/// The file is removed, so that it cannot pass for the next job's answer.
fn take_answer(path: &Path, task: &Task) -> Result<Vec<f64>> {
    let bytes = fs::read(path)?;
    fs::remove_file(path)?;
    let words = bytes.as_chunks().0.iter();
    Ok(match task {
        Task::Bfs(..) => words.map(|&word| u32::from_ne_bytes(word).into()).collect(),
        _ => words.map(|&word| f32::from_ne_bytes(word).into()).collect(),
    })
}
