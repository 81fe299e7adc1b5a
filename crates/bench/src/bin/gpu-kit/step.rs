//! One step of the kit: a child process with a time limit.

use std::io::{self, Read, Seek};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A record keeps the start of a failed step's output, where the first fault is, and its end.
const LOG_CHARS: usize = 6000;

pub const NOT_REACHED: &str = "not reached";

pub struct Step {
    pub name: String,
    limit: Duration,
    /// Or why it is skipped.
    command: Result<Command, &'static str>,
}

/// Whether the command succeeded, unless it ran out of time; and what it printed.
fn run_until(mut command: Command, deadline: Instant) -> io::Result<(Option<bool>, String)> {
    let mut log = tempfile::tempfile()?;
    let mut child = command.stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
    let succeeded = loop {
        match child.try_wait()? {
            Some(status) => break Some(status.success()),
            None if Instant::now() < deadline => thread::sleep(Duration::from_millis(20)),
            None => break child.kill().map(|()| None)?,
        }
    };
    let mut bytes = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut bytes)?;
    Ok((succeeded, String::from_utf8_lossy(&bytes).into_owned()))
}

fn shorten(log: &str) -> String {
    match log.len().checked_sub(LOG_CHARS).filter(|&tail| tail > LOG_CHARS) {
        Some(tail) => format!(
            "{}\n[…]\n{}",
            &log[..log.floor_char_boundary(LOG_CHARS)],
            &log[log.ceil_char_boundary(tail)..]
        ),
        None => log.to_owned(),
    }
}

impl Step {
    pub fn new(name: &str, seconds: u64, command: Result<Command, &'static str>) -> Self {
        Self { name: name.to_owned(), limit: Duration::from_secs(seconds), command }
    }

    /// The step's entry in the record. A step that prints JSON has that as its result.
    pub fn run(self, deadline: Instant) -> Value {
        let started = Instant::now();
        let (status, log) = match self.command {
            Err(reason) => ("skipped", reason.to_owned()),
            Ok(_) if started >= deadline => (NOT_REACHED, "the kit's time was up".to_owned()),
            Ok(command) => match run_until(command, deadline.min(started + self.limit)) {
                Ok((Some(true), log)) => ("passed", log),
                Ok((Some(false), log)) => ("failed", log),
                Ok((None, log)) if deadline < started + self.limit => (NOT_REACHED, log),
                Ok((None, log)) => ("timed out", log),
                Err(error) => ("failed", error.to_string()),
            },
        };
        let mut entry = json!({"name": self.name, "status": status, "seconds": started.elapsed().as_secs_f64()});
        match serde_json::from_str::<Value>(&log) {
            Ok(result) if result["skipped"].is_string() => {
                (entry["status"], entry["log"]) = ("skipped".into(), result["skipped"].clone())
            }
            Ok(result) => entry["result"] = result,
            Err(_) => entry["log"] = shorten(&log).into(),
        }
        entry
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run(script: &str, seconds: u64) -> Value {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Step::new("step", seconds, Ok(command)).run(Instant::now() + Duration::from_secs(60))
    }

    #[test]
    fn a_step_keeps_what_it_printed_however_it_ends() {
        let passed = run(r#"echo '{"time": 2}'"#, 30);
        assert_eq!((&passed["status"], &passed["result"]["time"]), (&json!("passed"), &json!(2)));
        let failed = run("echo broken >&2; exit 3", 30);
        assert_eq!((&failed["status"], &failed["log"]), (&json!("failed"), &json!("broken\n")));
        assert_eq!(run("exec sleep 60", 0)["status"], "timed out");
        let mut sleep = Command::new("sleep");
        sleep.arg("60");
        let soon = Instant::now() + Duration::from_millis(50);
        assert_eq!(Step::new("step", 60, Ok(sleep)).run(soon)["status"], NOT_REACHED);
        assert_eq!(run(r#"echo '{"skipped": "no room"}'"#, 30)["status"], "skipped");
    }
}
