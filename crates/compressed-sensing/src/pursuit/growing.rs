//! OMP's fits on the CPU, by a Cholesky factor that gains a row with each atom.
//!
//! With B the atoms and BᵀB = LLᵀ, the columns of BL⁻ᵀ are orthonormal. So z = L⁻¹Bᵀr is the part
//! of a residual r that the atoms can still explain, and moving x by L⁻ᵀz removes it. Each r is
//! worked out afresh as y − Bx, so rounding does not build up, and ‖z‖ shows how good a fit is.

use ptx_launch::Real;

use crate::operator::{Dense, Selection};
use crate::solver::rounding;
use crate::vector::{add_multiple, dot, norm, squared_norm};

/// One move is enough unless the atoms are much alike.
const MOST_MOVES: usize = 4;

/// A least-squares fit on the first few atoms.
#[derive(Clone)]
pub(super) struct Fit<T> {
    /// x, in the order of the atoms.
    pub values: Vec<T>,
    pub residual: Vec<T>,
    /// z.
    unexplained: Vec<T>,
}

impl<T: Real> Fit<T> {
    pub fn on_no_atoms(y: &[T]) -> Self {
        Self { values: Vec::new(), residual: y.to_vec(), unexplained: Vec::new() }
    }
}

/// The columns chosen so far, at length 1.
pub(super) struct Atoms<'p, T: Real> {
    columns: Selection<'p, T>,
    scales: &'p [T],
    y: &'p [T],
    /// The rows of L, each as far as the diagonal.
    factor: Vec<Vec<T>>,
}

impl<'p, T: Real> Atoms<'p, T> {
    pub fn new(matrix: Dense<'p, T>, scales: &'p [T], y: &'p [T]) -> Self {
        Self { columns: Selection::new(matrix, Vec::new()), scales, y, factor: Vec::new() }
    }

    /// In the order in which they were added.
    pub fn indices(&self) -> &[usize] {
        self.columns.indices()
    }

    pub fn truncate(&mut self, len: usize) {
        self.columns.truncate(len);
        self.factor.truncate(len);
    }

    /// Adds an atom, and gives the next fit after the `latest`. If the atom is too nearly a
    /// combination of the others to be fitted in full, nothing changes.
    pub fn add(&mut self, index: usize, latest: &Fit<T>) -> Option<Fit<T>> {
        let fit = self.extend_factor(index, latest).and_then(|start| self.refine(start));
        if fit.is_none() {
            self.truncate(latest.values.len());
        }
        fit
    }

    /// Gives the same fit, with 0 for the new atom.
    fn extend_factor(&mut self, index: usize, latest: &Fit<T>) -> Option<Fit<T>> {
        let scale = self.scales[index];
        let atom: Vec<T> = self.columns.push(index).iter().map(|&value| scale * value).collect();
        let mut row = self.columns.apply_adjoint(self.scales, &atom);
        let length = row.pop()?.widen();
        self.solve(&mut row);
        let pivot = length - squared_norm(&row);
        // Half the digits must survive the subtraction.
        if pivot <= T::epsilon().widen().sqrt() {
            return None;
        }
        let unexplained = dot(&atom, &latest.residual) - dot(&row, &latest.unexplained);
        row.push(T::of(pivot.sqrt()));
        self.factor.push(row);

        let mut fit = latest.clone();
        fit.values.push(T::zero());
        fit.unexplained.push(T::of(unexplained / pivot.sqrt()));
        Some(fit)
    }

    /// Moves x until only its own rounding, and that of y, is left to explain.
    fn refine(&self, Fit { mut values, mut unexplained, .. }: Fit<T>) -> Option<Fit<T>> {
        for _ in 0..MOST_MOVES {
            self.solve_transposed(&mut unexplained);
            add_multiple(&mut values, T::one(), &unexplained);
            let mut residual = self.columns.apply(self.scales, &values);
            residual.iter_mut().zip(self.y).for_each(|(product, &y)| *product = y - *product);
            unexplained = self.columns.apply_adjoint(self.scales, &residual);
            self.solve(&mut unexplained);
            let noise = rounding::<T>() * norm(&values).max(1.0);
            if noise.is_finite() && squared_norm(&unexplained).sqrt() <= noise {
                return Some(Fit { values, residual, unexplained });
            }
        }
        None
    }

    /// Multiplies a vector by L⁻¹.
    fn solve(&self, vector: &mut [T]) {
        for (i, row) in self.factor.iter().enumerate() {
            vector[i] = (vector[i] - T::of(dot(&row[..i], &vector[..i]))) / row[i];
        }
    }

    /// Multiplies a vector by L⁻ᵀ.
    fn solve_transposed(&self, vector: &mut [T]) {
        for (i, row) in self.factor.iter().enumerate().rev() {
            let solved = vector[i] / row[i];
            vector[i] = solved;
            add_multiple(&mut vector[..i], -solved, &row[..i]);
        }
    }
}
