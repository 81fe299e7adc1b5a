//! A complex product as two real ones, with the signal's real part and with its imaginary part.
//!
//! A real A gives Ax = A·Re x + i·A·Im x, and the same for its adjoint. A complex A, with each
//! entry's parts one above the other, is a real M with twice the rows. Then Ax = M·Re x + i·M·Im x,
//! where each product is read as complex, and Aᴴy = Mᵀy + i·Mᵀ(−i·y).

mod columns;
mod cpu;
mod gpu;

use ptx_launch::{Device, Gpu, KernelInfo, Real};

pub(crate) use columns::{AnyColumns, AnyCombination};
pub(super) use gpu::kernels;

use super::{Direction, GpuOperator, Operator, ProductCost, Structure, check_operands};
use crate::error::{Result, check_len};
use crate::memory::bytes_of;

/// What the entries of the matrix are, and so what its real operator's rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entries {
    Real,
    /// Rows alternate between real and imaginary parts.
    Complex,
}

impl Entries {
    /// What they are to a product's input and to its output. Only measurements meet the rows.
    fn of_operands(self, direction: Direction) -> [Self; 2] {
        direction.pick([[Self::Real, self], [self, Self::Real]])
    }

    /// The length of each of the two real vectors that stand for one of `values` values.
    fn part_len(self, values: usize) -> usize {
        if self == Self::Real { values / 2 } else { values }
    }
}

/// The complex operator that a real one stands for, on alternating real and imaginary parts.
#[derive(Clone, Copy, Debug)]
pub struct OnParts<A> {
    pub(crate) operator: A,
    pub(crate) entries: Entries,
}

/// The form that does the work, so that it is compiled once.
pub(crate) type Parts<'a, T> = OnParts<&'a dyn Operator<T>>;

impl<A> OnParts<A> {
    fn erased<T: Real>(&self) -> Parts<'_, T>
    where
        A: Operator<T>,
    {
        OnParts { operator: &self.operator, entries: self.entries }
    }
}

impl<T: Real, A: Operator<T>> Operator<T> for OnParts<A> {
    fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.operator.shape();
        let rows = if self.entries == Entries::Real { rows.saturating_mul(2) } else { rows };
        (rows, columns.saturating_mul(2))
    }

    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        self.erased().multiply(Direction::Forward, vec![(x, y)])
    }

    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        self.erased().multiply(Direction::Adjoint, vec![(y, x)])
    }

    fn column_norms(&self) -> Result<Vec<f64>> {
        let norms = self.operator.column_norms()?;
        check_len("the column norms", &norms, self.operator.shape().1)?;
        Ok(norms.into_iter().flat_map(|norm| [norm; 2]).collect())
    }

    fn structure(&self) -> Structure<'_, T> {
        match (self.operator.structure(), self.entries) {
            (Structure::OrthonormalRows, Entries::Real) => Structure::OrthonormalRows,
            _ => Structure::Parts(self.erased()),
        }
    }

    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        gpu::products(gpu, self.erased(), signals)
    }

    fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
        [self.operator.kernels(signals), kernels::<T>()].concat()
    }

    fn cost(&self, device: &Device, signals: usize) -> ProductCost {
        let one = self.operator.cost(device, signals);
        // The second also answers for splitting and joining.
        one.then(ProductCost { launches: one.launches + 2.0, upload_bytes: 0.0, ..one })
    }

    fn scratch_bytes(&self, signals: usize) -> f64 {
        let (rows, columns) = self.operator.shape();
        let parts = 2.0 * signals as f64 * (bytes_of::<T>(rows) + bytes_of::<T>(columns));
        parts + self.operator.scratch_bytes(2 * signals)
    }
}
