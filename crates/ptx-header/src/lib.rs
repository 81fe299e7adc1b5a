//! PTX module headers, and a thin typed emitter for building kernels at run time.
//!
//! The [`Emitter`] counts registers, names labels and appends lines. It has no IR and no passes:
//! a Rust `for` unrolls, and a closure makes a device loop or branch. Float arithmetic always
//! carries `.rn`, so it fuses only through an explicit [`Val::mul_add`].
//!
//! ```
//! use ptx_header::{Block, Module, ptx_header};
//!
//! let module = Module::build("double", 90, Block::new(256, 1), |k| {
//!     let x = k.pointer_param::<f32>("x");
//!     let n = k.param::<u32>("n");
//!     let i = k.global_thread();
//!     k.when(i.lt(n), || x.store(i, x.load(i) * 2.0));
//! });
//! assert_eq!(module.entry(), "double_kernel");
//! assert!(module.text().starts_with(&ptx_header(90)));
//! ```

mod collective;
mod control;
mod emitter;
mod memory;
mod module;
mod scalar;
mod target;
mod value;

pub use control::Var;
pub use emitter::{Block, Emitter};
pub use memory::{Index, Ptr, ReadOnly, Writable};
pub use module::Module;
pub use scalar::{Bits, Float, Integer, Number, Scalar};
pub use target::{IsaVersion, Target, ptx_header};
pub use value::{IntoVal, Val};

/// Threads in a warp.
pub const WARP: u32 = 32;
