//! The processor's ceiling for Floyd-Warshall: vector adds and minimums that touch no memory.

use std::hint::black_box;

use anyhow::Result;
use graphalg::Real;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::input::Input;
use crate::{serve, timed};

/// Enough to hide the latency of an add and a minimum, and few enough for 16 registers.
const CHAINS: usize = 12;
const TASKS: usize = 256;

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
