//! A complex problem as the solvers see it: a real one, whose entries are two values wide.

use bytemuck::{cast_slice, cast_slice_mut};
use ptx_launch::{Device, Gpu, KernelInfo, Real};

use super::{Complex, Operator};
use crate::error::{Result, check_len};
use crate::operator::{GpuOperator, ProductCost, Structure, Width, check_operands};
use crate::solver::{Outcomes, column_scales};

/// A complex operator, on alternating real and imaginary parts.
#[derive(Clone, Debug)]
pub(crate) struct Interleaved<A>(pub A);

impl<T: Real, A: Operator<T>> crate::Operator<T> for Interleaved<A> {
    fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.0.shape();
        (rows.saturating_mul(2), columns.saturating_mul(2))
    }

    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        self.0.apply(cast_slice(x), cast_slice_mut(y))
    }

    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        self.0.apply_adjoint(cast_slice(y), cast_slice_mut(x))
    }

    fn column_norms(&self) -> Result<Vec<f64>> {
        let norms = self.0.column_norms()?;
        // Checked here, so that a complaint counts complex columns.
        check_len("the column norms", &norms, self.0.shape().1)?;
        column_scales::<T>(&norms)?;
        Ok(norms.into_iter().flat_map(|norm| [norm; 2]).collect())
    }

    fn width(&self) -> Width {
        Width::Complex
    }

    fn structure(&self) -> Structure<'_, T> {
        self.0.interleaved().map_or(Structure::Unknown, |real| real.structure())
    }

    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        match self.0.interleaved() {
            Some(real) => real.on_gpu(gpu, signals),
            None => Err(ptx_launch::Error::CpuOnly("this operator".to_owned()).into()),
        }
    }

    fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
        self.0.interleaved().map_or_else(Vec::new, |real| real.kernels(signals))
    }

    fn cost(&self, device: &Device, signals: usize) -> ProductCost {
        self.0.interleaved().map_or_else(ProductCost::default, |real| real.cost(device, signals))
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        self.0.interleaved().map_or(0.0, |real| real.scratch_bytes(signals))
    }
}

pub(super) fn paired<T: Real>(parts: Vec<T>) -> Vec<Complex<T>> {
    cast_slice(&parts).to_vec()
}

/// A real solver's `run_batch`.
type Solve<'a, T> = dyn Fn(&dyn crate::Operator<T>, &[&[T]]) -> Outcomes<T> + 'a;

/// Solves a batch as a real one.
#[inline(never)]
pub(crate) fn solve_interleaved<T: Real>(
    operator: &dyn Operator<T>,
    batch: &[&[Complex<T>]],
    solve: &Solve<'_, T>,
) -> Outcomes<Complex<T>> {
    let parts: Vec<&[T]> = batch.iter().map(|y| cast_slice(y)).collect();
    let outcomes = solve(&Interleaved(operator), &parts)?;
    Ok(outcomes.into_iter().map(|outcome| Ok(outcome?.map_signal(paired))).collect())
}
