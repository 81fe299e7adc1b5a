//! Hands the lines along one axis of an array to code that needs each in one piece.

use bytemuck::Pod;
use ptx_launch::unstable::parallel::*;

use super::transpose::{Rectangle, transpose};
use crate::memory::{at_once, bytes_of};
use crate::vector::LEAST_TASK;

/// Neighbouring columns are copied out together, so that whole cache lines are used.
const BLOCK_WIDTH_BYTES: usize = 128;
/// Short lines come in greater numbers, to spread the cost of a call.
const LEAST_BLOCK: usize = 1024;
/// A transform takes several operations for each value.
const VALUES_IN_A_TASK: usize = LEAST_TASK / 4;

/// Changes some whole lines that lie one after another, with the scratch that it asked for.
pub(super) type Change<'a, V> = &'a (dyn Fn(&mut [V], &mut [V]) + Sync);

/// Lines of `len` points that are `stride` apart. A *slab* is `stride` of them side by side, and a
/// *block* is those that are changed together.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub len: usize,
    pub stride: usize,
}

/// An array whose blocks go to several threads.
struct Shared<V>(*mut V);

// SAFETY: each block of the array goes to one thread.
unsafe impl<V: Send> Sync for Shared<V> {}

impl Lines {
    /// Those along each axis of a row-major array.
    pub fn all_of(lengths: &[usize]) -> impl Iterator<Item = Self> {
        let along = |(axis, &len)| Self { len, stride: lengths[axis + 1..].iter().product() };
        lengths.iter().enumerate().map(along)
    }

    /// The lines in a block.
    fn width<V>(self) -> usize {
        (BLOCK_WIDTH_BYTES / size_of::<V>()).max((LEAST_BLOCK / self.len).next_power_of_two())
    }

    /// The scratch that a block's copy takes.
    pub fn copy_len<V>(self) -> usize {
        if self.stride == 1 { 0 } else { self.width::<V>().min(self.stride) * self.len }
    }

    fn blocks_in_a_slab<V>(self) -> usize {
        self.stride.div_ceil(self.width::<V>())
    }

    /// The blocks in so many values, which must be whole slabs.
    fn blocks<V>(self, values: usize) -> usize {
        assert!(values.is_multiple_of(self.len * self.stride), "an array has only whole lines");
        match self.stride {
            1 => (values / self.len).div_ceil(self.width::<V>()),
            stride => values / (self.len * stride) * self.blocks_in_a_slab::<V>(),
        }
    }

    /// On this thread. The scratch is for a block's copy, and then for `change`.
    pub fn change<V: Pod>(self, values: &mut [V], scratch: &mut [V], change: Change<'_, V>) {
        let array = Shared(values.as_mut_ptr());
        for block in 0..self.blocks::<V>(values.len()) {
            // SAFETY: the block is one of the array's, which is borrowed.
            unsafe { self.change_block((&array, values.len()), block, scratch, change) };
        }
    }

    /// The most that [`par_change`](Self::par_change) allocates.
    pub fn par_bytes<V>(self, values: usize, scratch_len: usize) -> f64 {
        at_once(self.blocks::<V>(values)) * bytes_of::<V>(self.copy_len::<V>() + scratch_len)
    }

    /// On all threads, with the same blocks. `change` gets `scratch_len` values.
    pub fn par_change<V: Pod + Send>(
        self,
        values: &mut [V],
        scratch_len: usize,
        change: Change<'_, V>,
    ) {
        let (array, len) = (Shared(values.as_mut_ptr()), values.len());
        let blocks = self.blocks::<V>(len);
        // A few tasks for each thread, since each allocates.
        let tasks = (len / VALUES_IN_A_TASK).min(4 * rayon::current_num_threads());
        let tasks = tasks.min(blocks).max(1);
        (0..tasks).into_par_iter().for_each(|task| {
            let mut scratch = vec![V::zeroed(); self.copy_len::<V>() + scratch_len];
            for block in task * blocks / tasks..(task + 1) * blocks / tasks {
                // SAFETY: the array is borrowed, and each of its blocks is in one task.
                unsafe { self.change_block((&array, len), block, &mut scratch, change) };
            }
        });
    }

    /// # Safety
    /// The array must have `values` values and this block, which no other thread may use.
    unsafe fn change_block<V: Pod>(
        self,
        (array, values): (&Shared<V>, usize),
        block: usize,
        scratch: &mut [V],
        change: Change<'_, V>,
    ) {
        let (Self { len, stride }, width) = (self, self.width::<V>());
        if stride == 1 {
            let start = block * width * len;
            let count = (width * len).min(values - start);
            // SAFETY: these are the block's own values.
            let lines = unsafe { std::slice::from_raw_parts_mut(array.0.add(start), count) };
            return change(lines, scratch);
        }
        let in_a_slab = self.blocks_in_a_slab::<V>();
        let (slab, column) = (block / in_a_slab, block % in_a_slab * width);
        let width = width.min(stride - column);
        let (copy, scratch) = scratch.split_at_mut(self.copy_len::<V>());
        let columns =
            Rectangle { first: array.0.wrapping_add(slab * len * stride + column), stride };
        let rows_of = |copy: &mut [V]| Rectangle { first: copy.as_mut_ptr(), stride: len };
        // SAFETY: the columns are the block's own, and the copy has room for a whole block.
        unsafe {
            transpose(columns, rows_of(copy), [len, width]);
            change(&mut copy[..width * len], scratch);
            transpose(rows_of(copy), columns, [width, len]);
        }
    }
}
