//! The threads of a job that takes about one pass over a graph. A small graph stays on the caller's.

use ptx_launch::unstable::parallel::in_pool;

use crate::graph::Csr;

/// A graph with fewer vertices and arcs is small. Waking the pool adds 0.13 ms to a first call,
/// which is about what a second thread saves a search at this size.
const SMALL: usize = 1 << 19;

pub(crate) fn is_small(csr: &Csr) -> bool {
    csr.work() < SMALL
}

/// How many threads may share a job. One alone never calls on the pool.
#[derive(Clone, Copy)]
pub(crate) struct Threads(usize);

impl Threads {
    pub const ONE: Self = Self(1);

    /// Runs `job` here if the graph is small, and else inside the pool, from where sharing a step
    /// costs no sleeping and waking.
    pub fn run<R: Send>(csr: &Csr, job: impl FnOnce(Self) -> R + Send) -> R {
        if is_small(csr) {
            job(Self::ONE)
        } else {
            in_pool(|| job(Self(rayon::current_num_threads())))
        }
    }

    pub fn count(self) -> usize {
        self.0
    }

    /// For a parallel iterator's `with_min_len`, so that one thread keeps all of it.
    pub fn min_len(self) -> usize {
        if self.0 == 1 { usize::MAX } else { 1 }
    }

    pub fn join<A: Send, B: Send>(
        self,
        a: impl FnOnce() -> A + Send,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.0 == 1 { (a(), b()) } else { rayon::join(a, b) }
    }
}
