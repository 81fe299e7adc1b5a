//! The machine's ceilings: Floyd-Warshall's adds and minimums without memory, and memory without
//! arithmetic.

use std::hint::black_box;

use anyhow::Result;
use graphalg::Real;
use ptx_launch::unstable::prefer_huge_pages;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::input::Input;
use crate::{serve, timed};

/// Enough to hide the latency of an add and a minimum, and few enough for 16 registers.
const CHAINS: usize = 12;
const TASKS: usize = 256;
/// Runs that each thread reads side by side. One alone does not keep the memory busy.
const STREAMS: usize = 4;

struct Updates {
    count: usize,
    value_bytes: usize,
}

impl Updates {
    #[inline(always)]
    fn run<V: Copy>(&self, one: V, update: impl Fn(V, V, V) -> V) {
        let (mut chains, step, limit) = black_box(([one; CHAINS], one, one));
        for _ in 0..self.count / (CHAINS * size_of::<V>() / self.value_bytes) {
            for chain in &mut chains {
                *chain = update(*chain, step, limit);
            }
        }
        black_box(chains);
    }
}

impl WithSimd for Updates {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if self.value_bytes == size_of::<f32>() {
            self.run(
                simd.splat_f32s(1.0),
                #[inline(always)]
                |value, step, limit| simd.min_f32s(simd.add_f32s(value, step), limit),
            );
        } else {
            self.run(
                simd.splat_f64s(1.0),
                #[inline(always)]
                |value, step, limit| simd.min_f64s(simd.add_f64s(value, step), limit),
            );
        }
    }
}

/// Does rows³ updates, on all threads.
pub fn min_plus<T: Real>(input: &Input) -> Result<()> {
    let updates =
        || Updates { count: input.rows.get().pow(3) / TASKS, value_bytes: size_of::<T>() };
    let run = || {
        (0..TASKS).into_par_iter().for_each(|_| Arch::new().dispatch(updates()));
        anyhow::Ok(())
    };
    serve(((), 0.0), |(), _| timed(run), |()| Vec::new())
}

/// Reads 10⁹ bytes once, on all threads.
pub fn read_gigabyte() -> Result<()> {
    const WORDS: usize = 1_000_000_000 / size_of::<u64>();
    let mut words = Vec::with_capacity(WORDS);
    prefer_huge_pages(&mut words);
    words.extend(0..WORDS as u64);
    let combined = |part: &[u64]| {
        let len = part.len() / STREAMS;
        let runs: [_; STREAMS] = std::array::from_fn(|run| &part[run * len..][..len]);
        Arch::new().dispatch(
            #[inline(always)]
            || (0..len).fold(0, |all, i| runs.iter().fold(all, |all, run| all ^ run[i])),
        )
    };
    let read = |words: &[u64]| words.par_chunks(WORDS / 250).map(combined).reduce(|| 0, u64::max);
    serve((words, 0.0), |words, _| timed(|| anyhow::Ok(black_box(read(words)))), |_| Vec::new())
}
