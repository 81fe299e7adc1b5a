//! Operations among the threads of a warp or a block.
//!
//! Every thread of the warp or block must reach them, and every thread gets the result.
//! Reductions combine in a fixed order, so they are deterministic.

use crate::target::isa;
use crate::{Emitter, IntoVal, IsaVersion, Number, Val, WARP};

const ALL_LANES: &str = "0xffffffff";
const WARP_SYNC: IsaVersion = isa(6, 0);

impl<'k, T: Number> Val<'k, T> {
    /// The value that `lane` holds. The whole warp must take part.
    pub fn shuffle(self, lane: impl IntoVal<'k, u32>) -> Self {
        self.exchange("idx", lane.into_val(self.k), WARP - 1)
    }

    #[inline(never)]
    fn exchange(self, mode: &str, operand: Val<'k, u32>, last_lane: u32) -> Self {
        self.k.require(WARP_SYNC);
        let word = |word: Val<'k, u32>| {
            let opcode = format_args!("shfl.sync.{mode}.b32");
            self.k.compute::<u32>(opcode, &[&word, &operand, &last_lane, &ALL_LANES])
        };
        if size_of::<T>() == 4 {
            return word(self.reinterpret()).reinterpret();
        }
        let [low, high] = self.reinterpret::<u64>().halves().map(word);
        Val::from_halves(low, high).reinterpret()
    }
}

impl Emitter {
    /// Waits for every thread of the block, and orders their memory accesses.
    pub fn barrier(&self) {
        self.line(format_args!("bar.sync 0"));
    }

    /// Waits for every lane of the warp, and orders their memory accesses.
    pub fn warp_barrier(&self) {
        self.require(WARP_SYNC);
        self.line(format_args!("bar.warp.sync {ALL_LANES}"));
    }

    /// A bit for each lane of the warp where `condition` holds. The whole warp must take part.
    pub fn ballot(&self, condition: Val<'_, bool>) -> Val<'_, u32> {
        self.require(WARP_SYNC);
        self.compute(format_args!("vote.sync.ballot.b32"), &[&condition, &ALL_LANES])
    }

    /// Runs `body` on the whole warp, once for each lane where `condition` holds, lowest first.
    pub fn for_each_lane<'k>(&'k self, condition: Val<'k, bool>, body: impl FnOnce(Val<'k, u32>)) {
        let waiting = self.var(self.ballot(condition));
        self.repeat_while(
            || waiting.get().ne(0),
            || {
                body(waiting.get().trailing_zeros());
                waiting.update(|lanes| lanes & (lanes - 1));
            },
        );
    }

    /// Combines `value` over each group of `lanes` neighbouring lanes, a power of two up to 32.
    /// `combine` must be commutative, and the whole warp must take part.
    ///
    /// # Panics
    /// If `lanes` is any other number.
    pub fn warp_reduce<'k, T: Number>(
        &'k self,
        lanes: u32,
        value: Val<'k, T>,
        combine: impl Fn(Val<'k, T>, Val<'k, T>) -> Val<'k, T>,
    ) -> Val<'k, T> {
        assert!(WARP.is_multiple_of(lanes), "a warp cannot be cut into groups of {lanes}");
        let distances = (0..lanes.trailing_zeros()).map(|bit| self.constant(1 << bit));
        distances.fold(value, |total, distance| {
            combine(total, total.exchange("bfly", distance, WARP - 1))
        })
    }

    /// The sum of `value` over this lane and the lower ones. The whole warp must take part.
    #[inline(never)]
    pub fn warp_scan<'k, T: Number>(&'k self, value: Val<'k, T>) -> Val<'k, T> {
        let lane = self.lane();
        [1, 2, 4, 8, 16].into_iter().fold(value, |sum, distance| {
            let lower = sum.exchange("up", self.constant(distance), 0);
            lane.ge(distance).select(sum + lower, sum)
        })
    }

    /// Gives every thread the value held by the last lane of each warp.
    #[inline(never)]
    fn gather_warps<'k, T: Number>(&'k self, value: Val<'k, T>) -> Vec<Val<'k, T>> {
        let warps = self.block.threads() / WARP;
        let slots = self.shared::<T>(warps);
        self.when(self.lane().eq(WARP - 1), || slots.store(self.thread() / WARP, value));
        self.barrier();
        let values = (0..warps).map(|warp| slots.load(warp)).collect();
        // In a loop, the next round must not overwrite slots that are still being read.
        self.barrier();
        values
    }

    /// Combines `value` over the block. `combine` must be commutative, and every thread of the
    /// block must take part.
    pub fn block_reduce<'k, T: Number>(
        &'k self,
        value: Val<'k, T>,
        combine: impl Fn(Val<'k, T>, Val<'k, T>) -> Val<'k, T>,
    ) -> Val<'k, T> {
        let warps = self.gather_warps(self.warp_reduce(WARP, value, &combine));
        warps.into_iter().reduce(combine).expect("a block has a warp")
    }

    /// The sum of `value` over the block. Every thread must take part.
    #[inline(never)]
    pub fn block_sum<'k, T: Number>(&'k self, value: Val<'k, T>) -> Val<'k, T> {
        self.block_reduce(value, |a, b| a + b)
    }

    /// The sum of `value` over this thread and the lower ones, then the sum over the whole block.
    /// Every thread must take part.
    #[inline(never)]
    pub fn block_scan<'k, T: Number>(&'k self, value: Val<'k, T>) -> (Val<'k, T>, Val<'k, T>) {
        let (own_warp, within_warp) = (self.thread() / WARP, self.warp_scan(value));
        let warps = self.gather_warps(within_warp);
        let (mut prefix, mut total) = (within_warp, warps[0]);
        for (warp, &sum) in (1..).zip(&warps[1..]) {
            prefix = own_warp.eq(warp).select(total + within_warp, prefix);
            total = total + sum;
        }
        (prefix, total)
    }

    /// The least `value` in the block, and the lowest `index` among the threads that hold it.
    /// NaN never wins; if all are NaN, the index is `u32::MAX`. Every thread must take part.
    #[inline(never)]
    pub fn block_argmin<'k, T: Number>(
        &'k self,
        value: Val<'k, T>,
        index: Val<'k, u32>,
    ) -> (Val<'k, T>, Val<'k, u32>) {
        let least = self.block_reduce(value, Val::min);
        let candidate = value.eq(least).select(index, u32::MAX);
        (least, self.block_reduce(candidate, Val::min))
    }
}
