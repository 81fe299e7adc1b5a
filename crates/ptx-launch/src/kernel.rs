//! Kernels, and lists of them.

use ptx_header::{Block, Emitter, Module};

use crate::Parameters;

/// The parameters of `K` as its body sees them.
pub type Params<'k, K> = <K as Parameters>::InKernel<'k>;

/// A kernel: a struct declared with [`parameters!`](crate::parameters), a block and a body.
pub trait Kernel: Parameters {
    /// The entry is `NAME_kernel`, or `NAME_f64_kernel` in double precision.
    const NAME: &'static str;

    /// The block of every launch. It becomes the entry's `.reqntid`.
    const BLOCK: Block = Block::new(256, 1);

    /// Writes the body.
    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>);
}

/// A kernel in a list, such as a domain crate's `kernels()`.
#[derive(Clone, Copy, Debug)]
pub struct KernelInfo {
    name: &'static str,
    precision: Option<&'static str>,
    pub(crate) block: Block,
    write: fn(&Emitter),
}

pub(crate) type Key = (usize, &'static str, Option<&'static str>, [u32; 2]);

// Out of line, a kernel is compiled once, by the first crate that launches it.
#[inline(never)]
fn write<K: Kernel>(k: &Emitter) {
    K::emit(k, K::declare(k, ""));
}

impl KernelInfo {
    /// The entry for `K`.
    pub fn of<K: Kernel>() -> Self {
        Self { name: K::NAME, precision: K::PRECISION, block: K::BLOCK, write: write::<K> }
    }

    /// What tells kernels apart. The compiler may give two with equal bodies one address.
    pub(crate) fn key(&self) -> Key {
        (self.write as usize, self.name, self.precision, self.block.shape())
    }

    /// The kernel's name, such as `bfs_level`.
    pub fn name(&self) -> String {
        match self.precision {
            None | Some("f32") => self.name.to_owned(),
            Some(precision) => format!("{}_{precision}", self.name),
        }
    }

    /// Its module for a GPU of the given SM.
    pub fn module(&self, sm: u32) -> Module {
        Module::build(&self.name(), sm, self.block, self.write)
    }

    /// The text of that module.
    pub fn ptx(&self, sm: u32) -> String {
        self.module(sm).text()
    }
}
