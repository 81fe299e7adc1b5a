//! What the user sees on standard error: messages, and progress bars if it is a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Write};
use std::ops::ControlFlow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ptx_launch::Progress;

const TICK: Duration = Duration::from_millis(120);

/// Spells out the control characters, with which a name could take over a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let spelled =
        |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    if text.contains(char::is_control) { text.chars().map(spelled).collect() } else { text.into() }
}

pub fn tell(message: impl Display) {
    for line in message.to_string().lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

/// A progress bar that leaves nothing behind.
pub struct Bar(ProgressBar);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

impl Bar {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet || !io::stderr().is_terminal() {
            ProgressBar::hidden()
        } else {
            ProgressBar::no_length()
        };
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Shows how much of a file has been read.
    pub fn reading(self, file: impl Read, len: Option<u64>) -> impl Read {
        self.0.set_style(style(match len {
            Some(_) => "reading {bar:40} {bytes}/{total_bytes}",
            None => "reading {bytes}",
        }));
        len.into_iter().for_each(|len| self.0.set_length(len));
        self.0.wrap_read(file)
    }

    /// Shows that a job is running, even one that reports nothing.
    pub fn running<R>(&self, job: impl FnOnce() -> R) -> R {
        if !self.0.is_hidden() {
            self.0.set_style(style("{spinner} {elapsed} {msg}"));
            self.0.enable_steady_tick(TICK);
        }
        let result = job();
        self.0.finish_and_clear();
        result
    }

    /// A job's progress callback, if anyone could see the bar.
    pub fn callback(&self) -> Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<>> {
        let bar = Some(self.0.clone()).filter(|bar| !bar.is_hidden())?;
        Some(move |Progress { step, total, residual, .. }| {
            let residual =
                residual.map(|residual| format!(", residual {residual:.1e}")).unwrap_or_default();
            if let Some(total) = total.filter(|&total| bar.length() != Some(total as u64)) {
                bar.set_style(style("{bar:40} {elapsed} {msg}"));
                bar.set_length(total as u64);
            }
            bar.set_position(step as u64);
            let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            bar.set_message(format!("step {step}{total}{residual}"));
            ControlFlow::Continue(())
        })
    }
}
