//! Compiles the jobs that have two precisions here, once, for both.
//!
//! Generic code is otherwise compiled by the first crate that calls it, at that crate's level of
//! optimisation. A function marked `#[inline(never)]` is then taken from here.

use std::hint::black_box;

use ptx_launch::Real;

use crate::{AllPairs, PageRank, PersonalizedPageRank, ShortestPaths};

fn in_precision<T: Real>() {
    black_box(&[
        AllPairs::run_in::<T> as *const (),
        PageRank::run_in::<T> as *const (),
        PersonalizedPageRank::run_in::<T> as *const (),
        ShortestPaths::run_in::<T> as *const (),
    ]);
}

/// Does nothing. It is public so that it is compiled, and the linker drops it.
#[inline(never)]
pub fn precompiled() {
    in_precision::<f32>();
    in_precision::<f64>();
}
