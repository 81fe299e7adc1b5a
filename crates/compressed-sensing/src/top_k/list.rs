//! Lists the values that a selection has left.

use ptx_launch::ptx::{Block, Emitter};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Params, Real, parameters};

use super::in_block::{Ranking, Stretch, WIDE_BLOCK, sum_before_warp, wide_sum};
use crate::error::Result;
use crate::operator::{Places, Support, VACANT, own_list};

/// Sets each list to the positions at which its vector is not zero. They must fit its capacity.
pub(super) fn list_nonzeros<T: Real>(
    gpu: &Gpu,
    vectors: &Buffer<T>,
    support: &mut Support,
) -> Result<()> {
    let count = support.columns.len() / support.capacity as usize;
    let kernel = List { vectors, len: (vectors.len() / count) as u32, places: support.places() };
    // SAFETY: there are `count` lists, and as many vectors of `len` values.
    Ok(unsafe { gpu.launch(Grid::blocks(1, count as u32), kernel) }?)
}

parameters! {
    /// A block's y is its vector.
    pub(super) struct List<'a, T> {
        vectors: &'a Buffer<T>,
        len: u32,
        places: Places<'a>,
    }
}

impl<T: Real> Kernel for List<'_, T> {
    const NAME: &'static str = "top_k_list";
    const BLOCK: Block = WIDE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let values = p.vectors.at(k.block_xy()[1].mul_wide(p.len));
        let (list, stretch, count) = (own_list(k, p.places), Stretch::new(k, p.len), k.var(0u32));
        stretch.rounds(|places| {
            for value in places.map(|place| place.load(values)) {
                count.update(|count| count + value.ne(T::zero()).select(1, 0));
            }
        });
        let ranking = Ranking::new(k, sum_before_warp(k, count.get()));
        stretch.rounds(|places| {
            for (place, value) in places.map(|place| (place, place.load(values))) {
                let listed = value.ne(T::zero());
                let rank = ranking.rank(listed);
                k.when(listed & rank.lt(p.places.capacity), || list.store(rank, place.index));
            }
        });
        let (in_all, threads) = (wide_sum(k, count.get()), k.block().threads());
        k.range(in_all + k.thread(), p.places.capacity, threads, |rank| list.store(rank, VACANT));
    }
}
