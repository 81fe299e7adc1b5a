//! The kit's steps, in order of worth.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use jobs::{Size, workloads};

use crate::peer;
use crate::step::{Action, Step};
use crate::subject::Subject;

/// The jobs that a record needs. Each comes straight after parity, with its peer.
pub const MAIN_WORKLOADS: [&str; 6] = [
    "bfs/kronecker",
    "pagerank/kronecker",
    "floyd-warshall/random",
    "iht/gaussian",
    "amp/gaussian",
    "soft-threshold/ramp",
];
const MACHINE: [&str; 5] = ["bandwidth", "bus", "latency", "arithmetic", "startup"];
const HUGE: [&str; 2] = ["huge correlate", "huge fw_inner"];

/// A rehearsal's parity takes minutes on a slow processor.
const PARITY_SECONDS: u64 = 360;
const SANITIZER_SECONDS: u64 = 120;
const MEASUREMENT_SECONDS: u64 = 90;

fn measurement(name: &str) -> Step {
    Step::new(name, MEASUREMENT_SECONDS, Action::Measure)
}

/// `sparsewarp parity`, by itself or under compute-sanitizer.
struct Parity<'a> {
    folder: &'a Path,
    device: &'a str,
    /// The program, or why it is not run.
    sanitizer: Result<&'static str, &'static str>,
}

impl Parity<'_> {
    fn step(&self, name: &str, seconds: u64, mut command: Command) -> Step {
        command.args(["parity", "--quiet", "--device", self.device]);
        Step::new(name, seconds, Action::Run(command))
    }

    fn plain(&self) -> Step {
        self.step("parity", PARITY_SECONDS, Command::new(self.folder.join("sparsewarp")))
    }

    fn sanitized(&self, tool: &str) -> Step {
        let mut command = match self.sanitizer {
            Ok(program) => Command::new(program),
            Err(reason) => return Step::new(tool, 0, Action::Skip(reason)),
        };
        command.args(["--tool", tool, "--error-exitcode", "9"]).arg(self.folder.join("sparsewarp"));
        self.step(tool, SANITIZER_SECONDS, command)
    }
}

fn sanitizer(subject: &Subject) -> Result<&'static str, &'static str> {
    if subject.gpu.is_simulated() {
        return Err("the simulator makes these checks itself");
    }
    let works = |program: &&str| {
        Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    let places = ["compute-sanitizer", "/usr/local/cuda/bin/compute-sanitizer"];
    places.into_iter().find(works).ok_or("compute-sanitizer is not installed")
}

/// `folder` holds the kit's programs.
pub fn steps(folder: &Path, subject: &Subject) -> Result<Vec<Step>> {
    let parity = Parity { folder, device: &subject.address, sanitizer: sanitizer(subject) };
    let no_peer = peer::obstacle();
    let mut main_jobs = Vec::new();
    let mut other_jobs = Vec::new();
    let mut sweeps = Vec::new();
    let mut baselines = Vec::new();

    let mut workloads = workloads();
    let rank = |name| MAIN_WORKLOADS.iter().position(|main| *main == name);
    workloads.sort_by_key(|workload| rank(workload.name).unwrap_or(usize::MAX));
    for workload in workloads {
        let (name, task) = (workload.name, (workload.prepare)(Size::Tiny)?.task);
        let times = if rank(name).is_some() { &mut main_jobs } else { &mut other_jobs };
        times.push(measurement(&format!("time {name}")));
        if task.as_ref().is_some_and(peer::can_do) {
            let action = no_peer.map_or(Action::Measure, Action::Skip);
            times.push(Step::new(&format!("peer {name}"), MEASUREMENT_SECONDS, action));
        }
        sweeps.push(measurement(&format!("sweep {name}")));
        if task.as_ref().is_some_and(bench::baseline::can_do) {
            baselines.push(measurement(&format!("baseline {name}")));
        }
    }

    let mut steps = vec![parity.plain()];
    steps.extend(main_jobs);
    steps.extend(MACHINE.map(measurement));
    steps.push(parity.sanitized("memcheck"));
    steps.extend(other_jobs);
    steps.extend(sweeps);
    steps.extend(baselines);
    steps.extend(["racecheck", "synccheck"].map(|tool| parity.sanitized(tool)));
    steps.extend(HUGE.map(measurement));
    Ok(steps)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn names() -> Vec<String> {
        let steps = steps(Path::new(""), &Subject::open("sim").unwrap()).unwrap();
        steps.into_iter().map(|step| step.name).collect()
    }

    #[test]
    fn parity_comes_first_and_then_each_main_job_with_its_peer() {
        let mut expected = vec!["parity".to_owned()];
        for name in MAIN_WORKLOADS {
            expected.extend([format!("time {name}"), format!("peer {name}")]);
        }
        assert_eq!(names()[..expected.len()], expected);
    }

    #[test]
    fn every_step_of_the_first_release_is_still_taken() {
        let record = include_str!("../../../../../xtask/tests/data/record-1.json");
        let record: Value = serde_json::from_str(record).unwrap();
        let (released, names) = (record["steps"].as_array().unwrap(), names());
        let lost: Vec<_> = released
            .iter()
            .map(|step| &step["name"])
            .filter(|&released| names.iter().all(|name| released != name))
            .collect();
        assert!(released.len() > 80 && lost.is_empty(), "{lost:?}");
    }
}
