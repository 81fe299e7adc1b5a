//! Shares searches among threads that each keep a state of their own.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use ptx_launch::Observer;
use ptx_launch::unstable::parallel::*;

use crate::batches::claim;
use crate::error::Result;
use crate::memory::check_room;
use crate::progress::proceed;

/// One thread's state.
pub(super) trait Worker: Send {
    /// The bytes that it needs for each vertex.
    const VERTEX_BYTES: usize;

    fn search(&mut self, searches: Range<usize>);
}

/// Runs `0..searches` a batch at a time, and gives back the workers that did so.
pub(super) fn share<W: Worker>(
    searches: usize,
    batch: usize,
    vertices: usize,
    observer: &Observer,
    new_worker: impl Fn() -> W + Sync,
) -> Result<Vec<W>> {
    let threads = rayon::current_num_threads().min(searches.div_ceil(batch));
    let what = format_args!("searching {vertices} vertices on {threads} threads");
    check_room::<u8>(W::VERTEX_BYTES.saturating_mul(vertices).saturating_mul(threads), what)?;

    let (next, progress) = (AtomicUsize::new(0), Mutex::new(Ok(0)));
    // Under the lock, so that reports rise and none follows a cancellation.
    let report = |more: usize| {
        let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
        *progress = progress.clone().and_then(|done| {
            proceed(observer.report(done + more, Some(searches), None)).map(|()| done + more)
        });
        progress.clone().inspect_err(|_| next.store(searches, Relaxed))
    };
    let work = |_| {
        let mut worker = new_worker();
        for claimed in claim(&next, batch, searches) {
            worker.search(claimed.clone());
            report(claimed.len())?;
        }
        Ok(worker)
    };
    (0..threads).into_par_iter().map(work).collect()
}
