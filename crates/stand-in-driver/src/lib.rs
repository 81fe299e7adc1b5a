//! A stand-in for `libcuda.so` that forwards to the simulator, so that tests run the real driver
//! code with no GPU. A child process finds it as `libcuda.so` through `LD_LIBRARY_PATH`.
//!
//! It keeps the driver API's rules: calls need `cuInit` and a current context, handles must be
//! live, a kernel's fault surfaces at the next wait and then sticks, and a module may be no newer
//! than the driver or the GPU. Its GPU is named "simulated", so it cannot make a hardware record.
//!
//! `STAND_IN_CUDA` holds settings, separated by spaces:
//!
//! | Setting | Meaning |
//! |---|---|
//! | `devices=N`, `sm=N`, `cuda=N` | The GPUs, their SM, and the driver's CUDA version |
//! | `fail=FUNCTION:N` | That function's N-th call from now fails, as it typically does |
//! | `rewrite=ENTRY/FROM/TO` | Replaces text in that entry's module, to break the kernel |
//! | `ledger=FILE` | At exit, writes the versions of PTX loaded and the resources still held |

mod api;
mod state;

pub use api::*;
