//! The state of a kernel being written: its lines, registers, parameters and thread indices.
//!
//! Whatever writes an instruction is `#[inline(never)]`, here and in the other modules. Hundreds of
//! kernels call it, and a copy at each call would add a minute to the build.

use std::cell::RefCell;
use std::fmt::{self, Write};

use crate::{IsaVersion, Number, Scalar, Val, WARP};

/// The type and name prefix of each register class.
pub(crate) const REGISTER_CLASSES: [(&str, &str); 3] =
    [("pred", "%p"), ("b32", "%r"), ("b64", "%rd")];

/// The threads of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    x: u32,
    y: u32,
}

impl Block {
    /// A block of `x` by `y` threads.
    ///
    /// # Panics
    /// Unless that makes whole warps and at most 1,024 threads. In a constant, this is a
    /// compile-time error.
    pub const fn new(x: u32, y: u32) -> Self {
        let threads = x.saturating_mul(y);
        assert!(
            threads > 0 && threads <= 1024 && threads.is_multiple_of(WARP),
            "a block is 1 to 32 whole warps"
        );
        Self { x, y }
    }

    /// Threads along x and y.
    pub const fn shape(self) -> [u32; 2] {
        [self.x, self.y]
    }

    /// Threads in all.
    pub const fn threads(self) -> u32 {
        self.x * self.y
    }
}

/// What has been written so far.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub body: String,
    pub registers: [u32; 3],
    pub labels: u32,
    /// Name and PTX type.
    pub parameters: Vec<(String, &'static str)>,
    /// The size in bytes of each shared array.
    pub shared: Vec<u32>,
    pub resident_blocks: Option<u32>,
    /// The newest version that an instruction needs.
    pub needs: Option<IsaVersion>,
}

/// Writes the body of one kernel. [`Module::build`](crate::Module::build) lends one out.
#[derive(Debug)]
pub struct Emitter {
    pub(crate) block: Block,
    pub(crate) draft: RefCell<Draft>,
}

impl Emitter {
    #[inline(never)]
    pub(crate) fn line(&self, text: fmt::Arguments<'_>) {
        writeln!(self.draft.borrow_mut().body, "\t{text};").expect("a string takes any text");
    }

    pub(crate) fn require(&self, version: IsaVersion) {
        let needs = &mut self.draft.borrow_mut().needs;
        *needs = Some(version).max(*needs);
    }

    #[inline(never)]
    pub(crate) fn register<T: Scalar>(&self) -> Val<'_, T> {
        let count = &mut self.draft.borrow_mut().registers[T::CLASS];
        *count += 1;
        Val::in_register(self, *count - 1)
    }

    /// Emits `opcode result, sources` into a fresh register.
    #[inline(never)]
    pub(crate) fn compute<T: Scalar>(
        &self,
        opcode: fmt::Arguments<'_>,
        sources: &[&dyn fmt::Display],
    ) -> Val<'_, T> {
        let result = self.register();
        let sources: String = sources.iter().map(|source| format!(", {source}")).collect();
        self.line(format_args!("{opcode} {result}{sources}"));
        result
    }

    /// A constant, for where a [`Val`] is needed and a plain number will not do.
    pub fn constant<T: Scalar>(&self, value: T) -> Val<'_, T> {
        match T::RAW {
            // A guard must be a register.
            "pred" => self.compute(format_args!("mov.pred"), &[&value.bits()]),
            _ => Val::immediate(self, value.bits()),
        }
    }

    /// Declares the next parameter and loads it.
    #[inline(never)]
    pub fn param<T: Number>(&self, name: &str) -> Val<'_, T> {
        self.draft.borrow_mut().parameters.push((name.to_owned(), T::TYPE));
        self.compute(format_args!("ld.param.{}", T::RAW), &[&format_args!("[{name}]")])
    }

    #[inline(never)]
    fn special(&self, name: &str) -> Val<'_, u32> {
        self.compute(format_args!("mov.u32"), &[&name])
    }

    /// The block that this kernel is written for.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Tells the assembler that this many blocks on a multiprocessor are enough. Left to itself,
    /// it may spill registers to fit more.
    pub fn resident_blocks(&self, count: u32) {
        self.draft.borrow_mut().resident_blocks = Some(count);
    }

    /// This thread's x and y in its block.
    pub fn thread_xy(&self) -> [Val<'_, u32>; 2] {
        ["%tid.x", "%tid.y"].map(|name| self.special(name))
    }

    /// This block's x and y in the grid.
    pub fn block_xy(&self) -> [Val<'_, u32>; 2] {
        ["%ctaid.x", "%ctaid.y"].map(|name| self.special(name))
    }

    /// This thread's number in its block, counting along x first.
    pub fn thread(&self) -> Val<'_, u32> {
        let x = self.special("%tid.x");
        match self.block.y {
            1 => x,
            _ => self.special("%tid.y").mul_add(self.block.x, x),
        }
    }

    /// This thread's number in its warp.
    pub fn lane(&self) -> Val<'_, u32> {
        self.thread() % WARP
    }

    /// This block's number along x.
    pub fn block_index(&self) -> Val<'_, u32> {
        self.special("%ctaid.x")
    }

    /// The grid's blocks along x.
    pub fn block_count(&self) -> Val<'_, u32> {
        self.special("%nctaid.x")
    }

    /// This thread's number in a one-dimensional grid.
    pub fn global_thread(&self) -> Val<'_, u32> {
        self.block_index().mul_add(self.block.threads(), self.thread())
    }

    /// The threads in a one-dimensional grid.
    pub fn thread_count(&self) -> Val<'_, u32> {
        self.block_count() * self.block.threads()
    }
}
