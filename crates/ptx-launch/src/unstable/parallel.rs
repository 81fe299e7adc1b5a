//! rayon's parallel iterators, with one copy of the code that shares out their work.
//!
//! rayon compiles its jobs, latches and ways into a pool anew for every parallel loop, and the
//! workspace has hundreds. Importing this module in place of rayon's prelude gives the same loops,
//! split in the same places, but their halves meet in one function that is not generic.

use rayon::iter::plumbing::{
    Consumer, Folder, Producer, ProducerCallback, Reducer, UnindexedConsumer,
};
use rayon::iter::{self, IntoParallelIterator};
pub use rayon::iter::{IndexedParallelIterator, ParallelExtend, ParallelIterator};
use rayon::slice::{self, ParallelSlice, ParallelSliceMut};

/// A parallel iterator that does its own splitting.
#[derive(Clone, Debug)]
pub struct Loop<I>(I);

/// rayon's adaptors of these names would go back to its splitting, so these stand before them.
impl<I: IndexedParallelIterator> Loop<I> {
    /// As [`IndexedParallelIterator::zip`].
    pub fn zip<Z>(self, other: Z) -> Loop<iter::Zip<I, Z::Iter>>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        Loop(self.0.zip(other))
    }

    /// As [`IndexedParallelIterator::enumerate`].
    pub fn enumerate(self) -> Loop<iter::Enumerate<I>> {
        Loop(self.0.enumerate())
    }

    /// As [`IndexedParallelIterator::step_by`].
    pub fn step_by(self, step: usize) -> Loop<iter::StepBy<I>> {
        Loop(self.0.step_by(step))
    }

    /// As [`IndexedParallelIterator::with_min_len`].
    pub fn with_min_len(self, len: usize) -> Loop<iter::MinLen<I>> {
        Loop(self.0.with_min_len(len))
    }

    /// As [`IndexedParallelIterator::with_max_len`].
    pub fn with_max_len(self, len: usize) -> Loop<iter::MaxLen<I>> {
        Loop(self.0.with_max_len(len))
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Loop<I> {
    type Item = I::Item;

    fn drive_unindexed<C: UnindexedConsumer<I::Item>>(self, consumer: C) -> C::Result {
        self.drive(consumer)
    }

    fn opt_len(&self) -> Option<usize> {
        Some(self.len())
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Loop<I> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn drive<C: Consumer<I::Item>>(self, consumer: C) -> C::Result {
        let len = self.len();
        self.0.with_producer(Start { len, consumer })
    }

    fn with_producer<B: ProducerCallback<I::Item>>(self, callback: B) -> B::Output {
        self.0.with_producer(callback)
    }
}

/// Makes a [`Loop`] of whatever rayon can index.
pub trait IntoLoop: IntoParallelIterator<Iter: IndexedParallelIterator> + Sized {
    /// As [`IntoParallelIterator::into_par_iter`].
    fn into_par_iter(self) -> Loop<Self::Iter> {
        Loop(IntoParallelIterator::into_par_iter(self))
    }
}

impl<T: IntoParallelIterator<Iter: IndexedParallelIterator>> IntoLoop for T {}

/// Loops that read a slice. They are as rayon's of the same names.
#[allow(missing_docs)]
pub trait SliceLoops<T: Sync> {
    fn par_iter(&self) -> Loop<slice::Iter<'_, T>>;
    fn par_chunks(&self, len: usize) -> Loop<slice::Chunks<'_, T>>;
    fn par_windows(&self, len: usize) -> Loop<slice::Windows<'_, T>>;
}

impl<T: Sync> SliceLoops<T> for [T] {
    fn par_iter(&self) -> Loop<slice::Iter<'_, T>> {
        IntoLoop::into_par_iter(self)
    }

    fn par_chunks(&self, len: usize) -> Loop<slice::Chunks<'_, T>> {
        Loop(ParallelSlice::par_chunks(self, len))
    }

    fn par_windows(&self, len: usize) -> Loop<slice::Windows<'_, T>> {
        Loop(ParallelSlice::par_windows(self, len))
    }
}

/// Loops that change a slice. They are as rayon's of the same names.
#[allow(missing_docs)]
pub trait SliceLoopsMut<T: Send> {
    fn par_iter_mut(&mut self) -> Loop<slice::IterMut<'_, T>>;
    fn par_chunks_mut(&mut self, len: usize) -> Loop<slice::ChunksMut<'_, T>>;
    fn par_sort_unstable(&mut self)
    where
        T: Ord;
    fn par_sort_unstable_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K + Sync);
}

impl<T: Send> SliceLoopsMut<T> for [T] {
    fn par_iter_mut(&mut self) -> Loop<slice::IterMut<'_, T>> {
        IntoLoop::into_par_iter(self)
    }

    fn par_chunks_mut(&mut self, len: usize) -> Loop<slice::ChunksMut<'_, T>> {
        Loop(ParallelSliceMut::par_chunks_mut(self, len))
    }

    fn par_sort_unstable(&mut self)
    where
        T: Ord,
    {
        ParallelSliceMut::par_sort_unstable(self);
    }

    fn par_sort_unstable_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K + Sync) {
        ParallelSliceMut::par_sort_unstable_by_key(self, key);
    }
}

/// Runs `job` on a thread of the current pool, from where sharing a loop costs no sleeping and waking.
pub fn in_pool<R: Send>(job: impl FnOnce() -> R + Send) -> R {
    fn enter(job: &mut (dyn FnMut() + Send)) {
        rayon::scope(|_| job());
    }
    let (mut job, mut result) = (Some(job), None);
    enter(&mut || result = job.take().map(|job| job()));
    result.expect("the job has run")
}

/// How much further a part may be halved: into about a piece for each thread, and as many again
/// whenever another thread steals one.
#[derive(Clone, Copy)]
struct Allowance {
    splits: usize,
    min_len: usize,
}

impl Allowance {
    fn new(len: usize, min_len: usize, max_len: usize) -> Self {
        let min_len = min_len.max(1);
        // Asking for the threads would start the pool, which a short loop can do without.
        let threads = if len / 2 < min_len { 1 } else { rayon::current_num_threads() };
        Self { splits: threads.max(len / max_len.max(1)), min_len }
    }

    /// That of each half, if a part of this length is to be halved.
    fn of_halves(self, len: usize, is_stolen: bool) -> Option<Self> {
        if len / 2 < self.min_len || (self.splits == 0 && !is_stolen) {
            return None;
        }
        let least = if is_stolen { rayon::current_num_threads() } else { 0 };
        Some(Self { splits: least.max(self.splits / 2), ..self })
    }
}

trait Task: Send {
    fn run(&mut self, allowance: Allowance, is_stolen: bool);
}

fn run_both(left: &mut dyn Task, right: &mut dyn Task, allowance: Allowance) {
    rayon::join_context(
        |context| left.run(allowance, context.migrated()),
        |context| right.run(allowance, context.migrated()),
    );
}

/// A stretch of a loop, and then its result.
struct Part<P: Producer, C: Consumer<P::Item>> {
    len: usize,
    work: Option<(P, C)>,
    result: Option<C::Result>,
}

impl<P: Producer, C: Consumer<P::Item>> Part<P, C> {
    fn new(len: usize, producer: P, consumer: C) -> Self {
        Self { len, work: Some((producer, consumer)), result: None }
    }

    fn into_result(self) -> C::Result {
        self.result.expect("the part has run")
    }
}

impl<P: Producer, C: Consumer<P::Item>> Task for Part<P, C> {
    // One copy of the loop's body is enough.
    #[inline(never)]
    fn run(&mut self, allowance: Allowance, is_stolen: bool) {
        let (producer, consumer) = self.work.take().expect("a part runs once");
        self.result = Some(if consumer.full() {
            consumer.into_folder().complete()
        } else if let Some(allowance) = allowance.of_halves(self.len, is_stolen) {
            let middle = self.len / 2;
            let (first, second) = producer.split_at(middle);
            let (of_first, of_second, reducer) = consumer.split_at(middle);
            let mut left = Self::new(middle, first, of_first);
            let mut right = Self::new(self.len - middle, second, of_second);
            run_both(&mut left, &mut right, allowance);
            reducer.reduce(left.into_result(), right.into_result())
        } else {
            producer.fold_with(consumer.into_folder()).complete()
        });
    }
}

struct Start<C> {
    len: usize,
    consumer: C,
}

impl<T, C: Consumer<T>> ProducerCallback<T> for Start<C> {
    type Output = C::Result;

    fn callback<P: Producer<Item = T>>(self, producer: P) -> C::Result {
        let allowance = Allowance::new(self.len, producer.min_len(), producer.max_len());
        let mut whole = Part::new(self.len, producer, self.consumer);
        whole.run(allowance, false);
        whole.into_result()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_keep_their_order_and_their_limits_on_length() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for len in [0, 1, 7, 1000] {
            let values: Vec<usize> = (0..len).collect();
            let numbered = || values.par_iter().zip(&values).enumerate();
            let sums: Vec<_> = pool.install(|| numbered().map(|(i, (a, b))| i + a + b).collect());
            assert_eq!(sums, Vec::from_iter((0..len).map(|i| 3 * i)));

            let pieces = |least, most| -> Vec<usize> {
                let limited = values.par_iter().with_min_len(least).with_max_len(most);
                pool.install(|| limited.fold(|| 0, |count, _| count + 1).collect())
            };
            assert!(pieces(1, 1).iter().all(|&count| count <= 1));
            assert!(pieces(400, 1).iter().all(|&count| count >= len.min(400)));
            assert_eq!(pieces(5, 20).iter().sum::<usize>(), len);
        }
    }
}
