//! Runs a job for Python. Everything that may use rayon or a device must go through here.
//!
//! The job runs on the [process's](Process) pool. The calling thread waits without the GIL, and
//! wakes to handle signals, pass on progress and run the job's [errands](Caller). No other thread
//! calls Python: one that did so as the interpreter ended would abort the process.

use std::any::Any;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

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

enum Message {
    Errand(Box<dyn FnOnce(Python<'_>) + Send>),
    Ended(Result<Found>),
}

/// The way to the thread that waits for a job.
#[derive(Clone)]
pub struct Caller(Sender<Message>);

impl Caller {
    /// Runs Python code there. It gives `None` once the job is cancelled.
    pub fn ask<R: Send + 'static>(
        &self,
        errand: impl FnOnce(Python<'_>) -> R + Send + 'static,
    ) -> Option<R> {
        let (sender, receiver) = mpsc::channel();
        self.0.send(Message::Errand(Box::new(move |py| _ = sender.send(errand(py))))).ok()?;
        loop {
            match receiver.recv_timeout(Duration::from_millis(1)) {
                // The errand may have started a job that needs this thread.
                Err(RecvTimeoutError::Timeout) => _ = rayon::yield_now(),
                answer => return answer.ok(),
            }
        }
    }
}

/// What a job and its caller tell each other.
#[derive(Default)]
struct Mailbox {
    latest: Mutex<Option<Progress>>,
    is_cancelled: AtomicBool,
}

/// What running work is given.
pub struct Job {
    pub device: Device,
    pub caller: Caller,
    mailbox: Arc<Mailbox>,
}

impl Job {
    pub fn is_cancelled(&self) -> bool {
        self.mailbox.is_cancelled.load(Relaxed)
    }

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
        pool.spawn(move || {
            let caller = Caller(sender.clone());
            let attempt = || work(&Job { device: devices.get(&name)?, caller, mailbox: shared });
            let outcome = catch_unwind(AssertUnwindSafe(attempt))
                .unwrap_or_else(|panic| Err(Failure::of_panic(&*panic)));
            // Nobody listens for a job that was left to end alone.
            _ = sender.send(Message::Ended(outcome));
        });
        let mut attended = Instant::now();
        loop {
            match self.wait(&mut receiver, TICK) {
                Some(Message::Ended(outcome)) => {
                    let found = outcome?;
                    return self.attend(&mailbox).map(|()| found);
                }
                Some(Message::Errand(errand)) => errand(self.py),
                None => {}
            }
            if attended.elapsed() < TICK {
                continue;
            }
            attended = Instant::now();
            if let Err(interruption) = self.attend(&mailbox) {
                mailbox.is_cancelled.store(true, Relaxed);
                // Dropping an errand refuses it.
                while let Some(Message::Errand(_)) = self.wait(&mut receiver, GRACE) {}
                return Err(interruption);
            }
        }
    }

    fn wait(&self, receiver: &mut Receiver<Message>, most: Duration) -> Option<Message> {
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
