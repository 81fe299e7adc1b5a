//! The progress callback that every job takes.

use std::ops::ControlFlow;

use crate::Error;
use crate::error::Result;

/// `on_progress`, for a struct with an `observer`. The text says when the callback is called.
macro_rules! progress_option {
    ($when:literal) => {
        #[doc = concat!("Calls `callback` ", $when, ". It cancels the job by returning `Break`.")]
        pub fn on_progress(
            mut self,
            callback: impl Fn($crate::Progress) -> std::ops::ControlFlow<()> + Send + Sync + 'static,
        ) -> Self {
            self.observer = ptx_launch::Observer::new(callback);
            self
        }
    };
}

pub(crate) use progress_option;

/// Turns a callback's answer into an error if it cancels.
pub(crate) fn proceed(answer: ControlFlow<()>) -> Result<()> {
    if answer.is_break() { Err(Error::Cancelled) } else { Ok(()) }
}
