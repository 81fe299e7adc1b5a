//! The named kernel `tv_grad`: forward differences.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Device, Grid, Kernel, KernelInfo, Params, Real, parameters};

use crate::error::{Result, length};
use crate::vector::tabulate;

parameters! {
    struct TvGrad<'a, T> {
        grad: &'a mut Buffer<T>,
        x: &'a Buffer<T>,
        n: u32,
    }
}

impl<T: Real> Kernel for TvGrad<'_, T> {
    const NAME: &'static str = "tv_grad";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let i = k.global_thread();
        k.return_if(i.ge(p.n));
        let [next, here] =
            [1, 0].map(|offset| p.x.at(i).load_if((i + 1).lt(p.n), offset, T::zero()));
        p.grad.store(i, next - here);
    }
}

/// PTX for `tv_grad_kernel(grad, x, n: u32)`, which does what [`tv_grad`] does. It cannot run in
/// place.
pub fn tv_grad_ptx(sm: u32) -> String {
    KernelInfo::of::<TvGrad<f32>>().ptx(sm)
}

/// `x[i + 1] − x[i]` at each position, and 0 at the last.
pub fn tv_grad<T: Real>(device: &Device, x: &[T]) -> Result<Vec<T>> {
    let n = length(x.len())?;
    device.dispatch(
        |gpu| {
            let mut grad = gpu.allocate(x.len())?;
            // SAFETY: both buffers have `n` elements.
            unsafe {
                gpu.launch(Grid::threads(n), TvGrad { grad: &mut grad, x: &gpu.upload(x)?, n })
            }?;
            Ok(grad.download()?)
        },
        || Ok(tabulate(x.len(), |i| x.get(i + 1).map_or(T::zero(), |&next| next - x[i]))),
    )
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<TvGrad<T>>()]
}
