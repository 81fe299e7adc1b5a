//! What can go wrong in a module, a launch or a thread.

/// A failure to read, launch or run a kernel.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not PTX that the simulator knows.
    #[error("{}line {line}: {message}", kernel.as_ref().map_or(String::new(), |name| format!("{name}, ")))]
    #[non_exhaustive]
    Parse {
        /// The kernel being read, if the line is inside one.
        kernel: Option<String>,
        /// The line of the module, from 1.
        line: u32,
        /// What is wrong there.
        message: String,
    },
    /// The launch does not suit the kernel or is past a GPU's limits.
    #[error("cannot launch {kernel}: {message}")]
    #[non_exhaustive]
    Launch {
        /// The entry's name.
        kernel: String,
        /// What is wrong.
        message: String,
    },
    /// A thread did something whose result a GPU does not define.
    #[error("{kernel}, line {line}, block {block:?}, thread {thread:?}: {fault}")]
    #[non_exhaustive]
    Thread {
        /// The entry's name.
        kernel: String,
        /// The line of the module, from 1.
        line: u32,
        /// The block's place in the grid.
        block: [u32; 3],
        /// The thread's place in its block.
        thread: [u32; 3],
        /// What it did.
        fault: Fault,
    },
    /// The host copied or freed memory wrongly.
    #[error("host access: {0}")]
    Host(Fault),
    /// The simulated memory is full.
    #[error("out of simulated memory: {needed} bytes are needed, and {free} are free")]
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes asked for.
        needed: usize,
        /// The bytes that were free.
        free: usize,
    },
}

/// A kind of undefined behaviour. The text in each says which memory, register or thread.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// An access outside every allocation and shared array.
    #[error("out of bounds: {0}")]
    OutOfBounds(String),
    /// An address that is not a multiple of the access's size.
    #[error("misaligned: {0}")]
    Misaligned(String),
    /// A read of a register or of memory that nothing has written.
    #[error("read of unwritten {0}")]
    Unwritten(String),
    /// Two threads touched one word with no barrier between them, at least one wrote, and at
    /// least one was neither atomic nor relaxed.
    #[error("data race on {0}")]
    Race(String),
    /// One launch both wrote a word and read it through `.nc`.
    #[error("store to memory read through .nc: {0}")]
    NonCoherent(String),
    /// A barrier, shuffle or vote that not all of its threads reach.
    #[error("divergence: {0}")]
    Divergence(String),
    /// A block ran past the [step limit](crate::Simulator::step_limit).
    #[error("still running after {0} warp instructions in one block")]
    Endless(u64),
}

/// A fault, and the lane of the running warp that caused it.
pub(crate) type LaneFault = (usize, Fault);
