//! Times a run of kernels, fills and copies with two CUDA events, leaving out the final download.

use std::time::Duration;

use cudarc::driver::result::{DriverError, event};
use cudarc::driver::sys::{CUevent, CUevent_flags, CUstream};

/// Its context must be current whenever it is used or dropped.
struct Event(CUevent);

impl Event {
    fn record(stream: CUstream) -> Result<Self, DriverError> {
        let made = Self(event::create(CUevent_flags::CU_EVENT_DEFAULT)?);
        // SAFETY: the event is live, and so is the stream of the driver that owns the stopwatch.
        unsafe { event::record(made.0, stream) }?;
        Ok(made)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours and is not used again. A failure leaves nothing to undo.
        let _ = unsafe { event::destroy(self.0) };
    }
}

#[derive(Default)]
pub(super) struct Stopwatch {
    start: Option<Event>,
    /// `None` while work has been queued since the last stop.
    stop: Option<Event>,
}

impl Stopwatch {
    pub fn before_work(&mut self, stream: CUstream) -> Result<(), DriverError> {
        self.stop = None;
        if self.start.is_none() {
            self.start = Some(Event::record(stream)?);
        }
        Ok(())
    }

    pub fn before_download(&mut self, stream: CUstream) -> Result<(), DriverError> {
        if self.start.is_some() && self.stop.is_none() {
            self.stop = Some(Event::record(stream)?);
        }
        Ok(())
    }

    pub fn finish(mut self, stream: CUstream) -> Result<Option<Duration>, DriverError> {
        self.before_download(stream)?;
        let (Some(start), Some(stop)) = (&self.start, &self.stop) else { return Ok(None) };
        // SAFETY: both events are live and recorded.
        let milliseconds = unsafe {
            event::synchronize(stop.0)?;
            event::elapsed(start.0, stop.0)?
        };
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).ok())
    }
}
