//! The size of a launch.

use ptx_header::Block;

/// Enough resident threads to fill a multiprocessor.
const THREADS_PER_MULTIPROCESSOR: u32 = 2048;

/// How many blocks a launch has. The block itself is the [kernel's](crate::Kernel::BLOCK).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(Size);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Size {
    Threads(u32),
    Strided(usize),
    Blocks(u32, u32),
}

impl Grid {
    /// At least this many threads, along x.
    pub fn threads(count: u32) -> Self {
        Self(Size::Threads(count))
    }

    /// A thread for each item, but no more than fill the GPU: for a kernel that strides over
    /// its items.
    pub fn strided(items: usize) -> Self {
        Self(Size::Strided(items))
    }

    /// Exactly `x` by `y` blocks.
    pub fn blocks(x: u32, y: u32) -> Self {
        Self(Size::Blocks(x, y))
    }

    pub(crate) fn resolve(self, block: Block, multiprocessors: u32) -> [u32; 2] {
        let threads = block.threads();
        match self.0 {
            Size::Threads(count) => [count.div_ceil(threads), 1],
            Size::Strided(items) => {
                let resident = multiprocessors * (THREADS_PER_MULTIPROCESSOR / threads);
                [items.div_ceil(threads as usize).min(resident as usize) as u32, 1]
            }
            Size::Blocks(x, y) => [x, y],
        }
    }
}
