//! Works on the pieces of a stream in parallel, while one thread reads them and takes the results.
//!
//! A reader cannot be sent to another thread, so the caller does all the reading. It also takes the
//! place of one of the pool's threads, and works on a piece whenever it has nothing else to do. No
//! thread then competes for a core, and none sleeps between one piece and the next.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::Result;

/// The usual pieces that may have been read and not yet merged, for each thread.
pub(crate) const ROOM: usize = 4;

struct Queue<Piece, Output> {
    /// Pieces that no thread has begun, with their numbers.
    waiting: VecDeque<(usize, Piece)>,
    done: Vec<(usize, thread::Result<Output>)>,
    /// Pieces that are done with. New memory would cost a fault for each page.
    spare: Vec<Piece>,
    helpers: usize,
}

struct Shared<'w, Piece, Output> {
    queue: Mutex<Queue<Piece, Output>>,
    has_news: Condvar,
    work: &'w (dyn Fn(usize, &Piece) -> Output + Sync),
}

impl<Piece, Output> Shared<'_, Piece, Output> {
    fn queue(&self) -> MutexGuard<'_, Queue<Piece, Output>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A panic is passed on as a result, or the caller would wait for ever.
    fn work_on(&self, (number, piece): (usize, Piece)) {
        let output = catch_unwind(AssertUnwindSafe(|| (self.work)(number, &piece)));
        let mut queue = self.queue();
        queue.done.push((number, output));
        queue.spare.push(piece);
        drop(queue);
        self.has_news.notify_one();
    }

    fn help(&self) {
        loop {
            let mut queue = self.queue();
            let Some(oldest) = queue.waiting.pop_front() else {
                queue.helpers -= 1;
                return;
            };
            drop(queue);
            self.work_on(oldest);
        }
    }
}

/// Gives `merge` the result of `work` on each piece, in order. The first error in that order counts.
///
/// `read` fills a piece that may have been used before, and says how many usual pieces it weighs,
/// or `None` at the end. `work` also gets the piece's number, from 0.
pub(crate) fn run<Piece: Default + Send, Output: Send>(
    read: &mut dyn FnMut(&mut Piece) -> Result<Option<usize>>,
    work: &(dyn Fn(usize, &Piece) -> Output + Sync),
    merge: &mut dyn FnMut(Output) -> Result<()>,
) -> Result<()> {
    let queue = Queue { waiting: VecDeque::new(), done: Vec::new(), spare: Vec::new(), helpers: 0 };
    let shared = &Shared { queue: Mutex::new(queue), has_news: Condvar::new(), work };
    let threads = rayon::current_num_threads();
    // The weights of the pieces that have been read and not merged.
    let (mut unmerged, mut merged, mut ending) = (VecDeque::new(), 0, None);
    rayon::in_place_scope(|scope| {
        while ending.is_none() || !unmerged.is_empty() {
            let mut queue = shared.queue();
            let has_room = unmerged.iter().sum::<usize>() < ROOM * threads;
            if ending.is_none() && has_room && queue.waiting.len() < 2 * threads - 1 {
                let mut piece = queue.spare.pop().unwrap_or_default();
                drop(queue);
                match read(&mut piece) {
                    Ok(Some(weight)) => {
                        let mut queue = shared.queue();
                        queue.waiting.push_back((merged + unmerged.len(), piece));
                        unmerged.push_back(weight);
                        if queue.helpers + 1 < threads.min(queue.waiting.len()) {
                            queue.helpers += 1;
                            scope.spawn(|_| shared.help());
                        }
                    }
                    last => ending = Some(last.map(drop)),
                }
            } else if let Some(next) = queue.done.iter().position(|done| done.0 == merged) {
                let (_, output) = queue.done.swap_remove(next);
                drop(queue);
                unmerged.pop_front();
                merged += 1;
                merge(output.unwrap_or_else(|panic| resume_unwind(panic)))?;
            } else if let Some(newest) = queue.waiting.pop_back() {
                drop(queue);
                shared.work_on(newest);
            } else {
                drop(shared.has_news.wait(queue));
            }
        }
        ending.unwrap_or(Ok(()))
    })
}
