//! Sweeps on the CPU.

use ptx_launch::Real;

use super::{Grams, Ritz, SHIFT, Sweeps};
use crate::error::Result;
use crate::linalg::View;
use crate::memory::{bytes_of, check_memory};
use crate::operator::Direction;

/// A matrix Y on the CPU.
pub(crate) trait HostMatrix<T> {
    fn rows(&self) -> usize;

    /// Adds Y or Yᵀ times `input` to `output`. Both have `width` columns.
    fn add_product(&self, direction: Direction, input: &[T], width: usize, output: &mut [T]);
}

pub(crate) struct HostSweeps<T, M> {
    pub matrix: M,
    /// Those of the latest [`shrink`](Sweeps::shrink).
    pub factors: [Vec<T>; 2],
    width: usize,
    /// V, B and C.
    basis: Vec<T>,
    image: Vec<T>,
    power: Vec<T>,
}

impl<T: Real, M> HostSweeps<T, M> {
    pub fn new(matrix: M) -> Self {
        Self {
            matrix,
            factors: [Vec::new(), Vec::new()],
            width: 0,
            basis: Vec::new(),
            image: Vec::new(),
            power: Vec::new(),
        }
    }

    fn mixed(&self, tall: &[T], mix: &[T]) -> Vec<T> {
        if mix.is_empty() {
            return Vec::new();
        }
        View::new(mix, self.width).transposed().times(View::new(tall, self.width))
    }
}

/// tallᵀ·tall
pub(crate) fn gram<T: Real>(tall: &[T], width: usize) -> Vec<f64> {
    let transposed = View::new(tall, width);
    transposed.times(transposed.transposed()).into_iter().map(T::widen).collect()
}

impl<T: Real, M: HostMatrix<T>> Sweeps<T> for HostSweeps<T, M> {
    fn basis(&self) -> Result<Vec<T>> {
        Ok(self.basis.clone())
    }

    fn set_basis(&mut self, basis: &[T], width: usize) -> Result<()> {
        // V, B, C and the factors, and the next of each beside the last.
        let tall = bytes_of::<T>(4 * self.matrix.rows() * width + 5 * basis.len());
        let held = self.factors.iter().chain([&self.basis, &self.image, &self.power]).map(Vec::len);
        check_memory(tall - bytes_of::<T>(held.sum()), format_args!("{width} singular vectors"))?;
        (self.basis, self.width) = (basis.to_vec(), width);
        Ok(())
    }

    fn sweep(&mut self) -> Result<()> {
        self.image = vec![T::zero(); self.matrix.rows() * self.width];
        self.matrix.add_product(Direction::Forward, &self.basis, self.width, &mut self.image);
        self.power = self.basis.iter().map(|&value| T::of(SHIFT) * value).collect();
        self.matrix.add_product(Direction::Adjoint, &self.image, self.width, &mut self.power);
        Ok(())
    }

    fn grams(&mut self) -> Result<Grams> {
        let Self { basis, image, width, .. } = &*self;
        let (basis, image) = rayon::join(|| gram(basis, *width), || gram(image, *width));
        Ok(Grams { basis, image })
    }

    fn advance(&mut self) {
        self.basis = std::mem::take(&mut self.power);
    }

    fn rotate(&mut self, ritz: &Ritz<T>) -> Result<()> {
        self.basis = self.mixed(&self.power, &ritz.next);
        Ok(())
    }

    fn shrink(&mut self, ritz: &Ritz<T>) -> Result<()> {
        self.factors = [self.mixed(&self.image, &ritz.left), self.mixed(&self.basis, &ritz.right)];
        self.rotate(ritz)
    }

    fn into_factors(self) -> Result<[Vec<T>; 2]> {
        Ok(self.factors)
    }
}
