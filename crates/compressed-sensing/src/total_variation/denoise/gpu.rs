//! Denoising on a GPU: one fused stencil an iteration.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, KernelInfo, Params, Real, parameters};

use super::{Noisy, Steps, Sums};
use crate::error::Result;
use crate::total_variation::stencil::{Picture, length, project};

parameters! {
    /// The picture x = f − Dᵀp, which is never stored while iterating.
    struct Implicit<'a, T> {
        noisy: &'a Buffer<T>,
        field: &'a Buffer<T>,
        pixels: u32,
        width: u32,
        lambda: T,
    }
}

fn picture<'k, T: Real>(x: Params<'k, Implicit<'_, T>>) -> Picture<'k> {
    Picture { pixels: x.pixels, width: x.width }
}

fn gradient<'k, T: Real>(
    x: Params<'k, Implicit<'_, T>>,
    i: Val<'k, u32>,
) -> (Val<'k, T>, [Val<'k, T>; 2]) {
    picture(x).gradient(i, |i| x.noisy.load(i) + picture(x).divergence(x.field, i))
}

parameters! {
    struct Step<'a, T> {
        ahead: Implicit<'a, T>,
        field: &'a mut Buffer<T>,
        next_ahead: &'a mut Buffer<T>,
        step: T,
        momentum: T,
    }
}

impl<T: Real> Kernel for Step<'_, T> {
    const NAME: &'static str = "tv_denoise_step";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (x, picture) = (p.ahead, picture(p.ahead));
        k.grid_range(x.pixels, |i| {
            let ((_, slopes), ahead) = (gradient(x, i), picture.planes(x.field));
            let stepped = [0, 1].map(|axis| p.step.mul_add(slopes[axis], ahead[axis].load(i)));
            for (axis, new) in project(stepped, x.lambda).into_iter().enumerate() {
                let (field, next_ahead) =
                    (picture.planes(p.field)[axis], picture.planes(p.next_ahead)[axis]);
                next_ahead.store(i, p.momentum.mul_add(new - field.load(i), new));
                field.store(i, new);
            }
        });
    }
}

parameters! {
    /// Stores x, and each block's part of the gap, the objective and ‖x‖².
    struct Review<'a, T> {
        x: Implicit<'a, T>,
        output: &'a mut Buffer<T>,
        sums: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Review<'_, T> {
    const NAME: &'static str = "tv_denoise_review";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (x, sums) = (p.x, [(); 3].map(|()| k.var(T::zero())));
        k.grid_range(x.pixels, |i| {
            let ((value, slopes), [down, across]) = (gradient(x, i), picture(x).planes(x.field));
            let (variation, removed) = (x.lambda * length(slopes), x.noisy.load(i) - value);
            let gap = variation - down.load(i).mul_add(slopes[0], across.load(i) * slopes[1]);
            let terms = [gap, (removed * T::of(0.5)).mul_add(removed, variation), value * value];
            sums.iter().zip(terms).for_each(|(sum, term)| sum.update(|sum| sum + term));
            p.output.store(i, value);
        });
        for (place, sum) in (0..).zip(sums) {
            let part = k.block_sum(sum.get());
            k.when(k.thread().eq(0), || p.sums.at(k.block_index() * 3).store(place, part));
        }
    }
}

pub(super) struct Iteration<'a, T> {
    gpu: &'a Gpu,
    problem: &'a Noisy<T>,
    grid: Grid,
    noisy: Buffer<T>,
    field: Buffer<T>,
    ahead: Buffer<T>,
    next_ahead: Buffer<T>,
    output: Buffer<T>,
    sums: Buffer<T>,
}

impl<'a, T: Real> Iteration<'a, T> {
    pub fn new(gpu: &'a Gpu, problem: &'a Noisy<T>) -> Result<Self> {
        let (pixels, grid) = (problem.shape.len(), Grid::strided(problem.shape.len()));
        Ok(Self {
            gpu,
            problem,
            grid,
            noisy: gpu.upload(&problem.values)?,
            field: gpu.zeros(2 * pixels)?,
            ahead: gpu.zeros(2 * pixels)?,
            next_ahead: gpu.allocate(2 * pixels)?,
            output: gpu.allocate(pixels)?,
            sums: gpu.allocate(3 * gpu.blocks::<Review<T>>(grid) as usize)?,
        })
    }
}

fn implicit<'a, T: Real>(
    problem: &Noisy<T>,
    noisy: &'a Buffer<T>,
    field: &'a Buffer<T>,
) -> Implicit<'a, T> {
    Implicit {
        noisy,
        field,
        pixels: noisy.len() as u32,
        width: problem.shape.columns as u32,
        lambda: problem.lambda,
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    fn step(&mut self, momentum: T) -> Result<()> {
        let Self { gpu, problem, grid, noisy, field, ahead, next_ahead, .. } = self;
        let step = Step {
            ahead: implicit(problem, noisy, ahead),
            field,
            next_ahead,
            step: problem.step,
            momentum,
        };
        // SAFETY: each field has two values for each pixel.
        unsafe { gpu.launch(*grid, step) }?;
        std::mem::swap(ahead, next_ahead);
        Ok(())
    }

    fn sums(&mut self) -> Result<Sums> {
        let Self { gpu, problem, grid, noisy, field, output, sums, .. } = self;
        // SAFETY: the field has two values for each pixel, and `sums` three for each block.
        unsafe { gpu.launch(*grid, Review { x: implicit(problem, noisy, field), output, sums }) }?;
        let parts = sums.download()?;
        let [gap, objective, length] =
            [0, 1, 2].map(|sum| parts[sum..].iter().step_by(3).map(|part| part.widen()).sum());
        Ok(Sums { gap, objective, length })
    }

    fn picture(self) -> Result<Vec<T>> {
        Ok(self.output.download()?)
    }
}

pub(in crate::total_variation) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Step<T>>(), KernelInfo::of::<Review<T>>()]
}
