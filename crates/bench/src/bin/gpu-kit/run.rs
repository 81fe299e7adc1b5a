//! The kit's steps, in order of worth, and the record that they fill.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use anyhow::{Context, Result};
use bench::record::{FORMAT_VERSION, kernel_hash};
use bench::{kernels, workloads};
use ptx_launch::Gpu;
use ptx_launch::ptx::Target;
use serde_json::{Map, Value, json};

use crate::step::Step;

fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned())
}

fn steps(folder: &Path, device: &str, gpu: &Gpu) -> Result<Vec<Step>> {
    let own = |arguments: [&str; 2]| -> Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.args(arguments).args(["--device", device]);
        Ok(command)
    };
    let sparsewarp = folder.join("sparsewarp");
    let parity = |mut command: Command| {
        command.args(["parity", "--quiet", "--device", device]);
        command
    };
    let sanitizer = ["compute-sanitizer", "/usr/local/cuda/bin/compute-sanitizer"]
        .into_iter()
        .find(|program| output_of(program, &["--version"]).is_some());

    let mut steps = vec![Step::new("parity", 90, Ok(parity(Command::new(&sparsewarp))))];
    for tool in ["memcheck", "racecheck", "synccheck"] {
        let command = match sanitizer {
            _ if gpu.is_simulated() => Err("the simulator makes these checks itself"),
            None => Err("compute-sanitizer is not installed"),
            Some(program) => {
                let mut command = Command::new(program);
                command.args(["--tool", tool, "--error-exitcode", "9"]).arg(&sparsewarp);
                Ok(parity(command))
            }
        };
        steps.push(Step::new(tool, 60, command));
    }
    for workload in workloads() {
        steps.push(Step::new(
            &format!("time {}", workload.name),
            60,
            Ok(own(["time", workload.name])?),
        ));
    }
    for kernel in ["correlate", "fw_inner"] {
        steps.push(Step::new(&format!("huge {kernel}"), 90, Ok(own(["huge", kernel])?)));
    }
    Ok(steps)
}

pub fn all_steps(device: &str, gpu: &Gpu, path: &Path, seconds: u64) -> Result<ExitCode> {
    let deadline = Instant::now() + Duration::from_secs(seconds.min(86_400));
    let folder = env::current_exe()?.with_file_name("");
    let hashes: Map<_, _> = kernels()
        .iter()
        .map(|kernel| (kernel.name(), kernel_hash(kernel, gpu.sm()).into()))
        .collect();
    let mut record = json!({
        "format_version": FORMAT_VERSION,
        "kind": if gpu.is_simulated() { "simulated" } else { "hardware" },
        "gpu": gpu.name(),
        "sm": gpu.sm(),
        "target": Target::for_sm(gpu.sm()).to_string(),
        "driver": output_of("nvidia-smi", &["--query-gpu=driver_version", "--format=csv,noheader"]).filter(|_| !gpu.is_simulated()),
        "cuda_version": gpu.cuda_version(),
        "cpu_threads": rayon::current_num_threads(),
        "commit": fs::read_to_string(folder.join("COMMIT")).ok().as_deref().map(str::trim),
        "unix_time": SystemTime::UNIX_EPOCH.elapsed()?.as_secs(),
        "finished": false,
        "kernels": hashes,
        "steps": [],
    });
    let save = |record: &Value| {
        let draft = path.with_extension("part");
        let saved =
            fs::write(&draft, format!("{record:#}\n")).and_then(|()| fs::rename(&draft, path));
        saved.with_context(|| format!("cannot write {}", path.display()))
    };
    save(&record)?;

    let mut outcomes = Vec::new();
    for step in steps(&folder, device, gpu)? {
        let outcome = step.run(deadline);
        eprintln!(
            "{:<34}{}",
            outcome["name"].as_str().unwrap_or_default(),
            outcome["status"].as_str().unwrap_or_default()
        );
        outcomes.push(outcome);
        record["steps"] = outcomes.clone().into();
        save(&record)?;
    }
    record["finished"] = true.into();
    save(&record)?;
    eprintln!("wrote {}", path.display());
    let sound = outcomes
        .iter()
        .all(|outcome| outcome["status"] == "passed" || outcome["status"] == "skipped");
    Ok(if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
