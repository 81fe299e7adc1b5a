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
    name: fn() -> String,
    pub(crate) build: fn(u32) -> Module,
}

fn name<K: Kernel>() -> String {
    match K::PRECISION {
        None | Some("f32") => K::NAME.to_owned(),
        Some(precision) => format!("{}_{precision}", K::NAME),
    }
}

fn build<K: Kernel>(sm: u32) -> Module {
    Module::build(&name::<K>(), sm, K::BLOCK, |k| K::emit(k, K::declare(k, "")))
}

impl KernelInfo {
    /// The entry for `K`.
    pub fn of<K: Kernel>() -> Self {
        Self { name: name::<K>, build: build::<K> }
    }

    /// The kernel's name, such as `bfs_level`.
    pub fn name(&self) -> String {
        (self.name)()
    }

    /// Its module for a GPU of the given SM.
    pub fn module(&self, sm: u32) -> Module {
        (self.build)(sm)
    }

    /// The text of that module.
    pub fn ptx(&self, sm: u32) -> String {
        self.module(sm).text()
    }
}
