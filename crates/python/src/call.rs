//! Runs a job for Python. Everything that may use rayon or a device must go through here.
//!
//! The job runs on the [process's](Process) pool. The calling thread waits without the GIL, and
//! wakes now and then to handle signals and pass on progress, which only it may do.

use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ptx_launch::{Device, Progress};
use pyo3::prelude::*;

use crate::failure::{Failure, Result};
use crate::process::{Process, lock};

/// How often the caller wakes.
const TICK: Duration = Duration::from_millis(50);
/// How long it waits for a cancelled job. One in a longer step is left to end that step alone,
/// which is why jobs own their inputs.
const GRACE: Duration = Duration::from_millis(400);

/// A job's result, without its type, so that the waiting is compiled once.
type Found = Box<dyn Any + Send>;
type Work = Box<dyn FnOnce(&Job) -> Result<Found> + Send>;

/// What a job and its caller tell each other.
#[derive(Default)]
struct Mailbox {
    latest: Mutex<Option<Progress>>,
    is_cancelled: AtomicBool,
}

/// What running work is given.
pub struct Job {
    pub device: Device,
    mailbox: Arc<Mailbox>,
}

impl Job {
    /// The callback for the libraries' `on_progress`.
    pub fn observer(&self) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<> {
        let mailbox = Arc::clone(&self.mailbox);
        move |progress| {
            *lock(&mailbox.latest) = Some(progress);
            match mailbox.is_cancelled.load(Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        }
    }
}

/// A job's first argument. In Python it is a device's name, and `None` or a function of a report's
/// step, total and residual.
pub struct Call<'py> {
    py: Python<'py>,
    device: String,
    report: Option<Bound<'py, PyAny>>,
}

impl<'py> FromPyObject<'_, 'py> for Call<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (device, report) = object.extract()?;
        Ok(Self { py: object.py(), device, report })
    }
}

/// Runs work that needs no device and reports nothing.
pub fn run<R: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<R> + Send + 'static,
) -> PyResult<R> {
    Call { py, device: "cpu".into(), report: None }.run(|_| work())
}

impl Call<'_> {
    /// An exception from a signal's handler or from the progress callback cancels the work.
    pub fn run<R: Send + 'static>(
        self,
        work: impl FnOnce(&Job) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        let found = self.run_boxed(Box::new(|job| Ok(Box::new(work(job)?))))?;
        Ok(*found.downcast().expect("it is what the work returned"))
    }

    fn run_boxed(&self, work: Work) -> PyResult<Found> {
        let Process { pool, devices, .. } = Process::current(self.py)?;
        let (mailbox, (sender, mut receiver)) = (Arc::<Mailbox>::default(), mpsc::channel());
        let (name, shared) = (self.device.clone(), Arc::clone(&mailbox));
        let task = move || {
            let attempt = || work(&Job { device: devices.get(&name)?, mailbox: shared });
            let outcome = catch_unwind(AssertUnwindSafe(attempt));
            // Nobody listens for a job that was left to end alone.
            _ = sender.send(outcome.unwrap_or_else(|panic| Err(Failure::of_panic(&*panic))));
        };
        match rayon::current_thread_index() {
            // Python code that a job has called. It must not wait for a thread that it occupies.
            Some(_) => self.py.detach(task),
            None => pool.spawn(task),
        }
        loop {
            if let Some(outcome) = self.wait(&mut receiver, TICK) {
                let found = outcome?;
                return self.attend(&mailbox).map(|()| found);
            }
            if let Err(interruption) = self.attend(&mailbox) {
                mailbox.is_cancelled.store(true, Relaxed);
                self.wait(&mut receiver, GRACE);
                return Err(interruption);
            }
        }
    }

    fn wait(
        &self,
        receiver: &mut Receiver<Result<Found>>,
        most: Duration,
    ) -> Option<Result<Found>> {
        self.py.detach(move || receiver.recv_timeout(most).ok())
    }

    fn attend(&self, mailbox: &Mailbox) -> PyResult<()> {
        self.py.check_signals()?;
        let latest = lock(&mailbox.latest).take();
        if let (Some(report), Some(progress)) = (&self.report, latest) {
            report.call1((progress.step, progress.total, progress.residual))?;
        }
        Ok(())
    }
}
