//! Complex operators, thresholds and solvers, against sums written out in `f64`.

mod amp;
mod operators;
mod solvers;
mod thresholds;

use compressed_sensing::complex::{Complex, DenseMatrix, Operator};
use compressed_sensing::{Error, Real};

type Value = Complex<f64>;

/// Values with parts from −1 to 1.
fn values(len: usize, seed: u64) -> Vec<Value> {
    let parts = testkit::scattered(2 * len, 2049, seed);
    let part = |i: usize| f64::from(parts[i]) / 1024.0 - 1.0;
    (0..len).map(|i| Complex::new(part(2 * i), part(2 * i + 1))).collect()
}

fn narrowed<T: Real>(values: &[Value]) -> Vec<Complex<T>> {
    values.iter().map(|value| Complex::new(T::of(value.re), T::of(value.im))).collect()
}

fn widened<T: Real>(values: &[Complex<T>]) -> Vec<Value> {
    values.iter().map(|value| Complex::new(value.re.widen(), value.im.widen())).collect()
}

fn length(values: &[Value]) -> f64 {
    values.iter().fold(0.0, |length, value| length.hypot(value.re).hypot(value.im))
}

fn difference(a: &[Value], b: &[Value]) -> Vec<Value> {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn error<T: Real>(found: &[Complex<T>], truth: &[Value]) -> f64 {
    length(&difference(&widened(found), truth)) / length(truth)
}

/// A matrix by rows, and an operator of a user's own.
struct Plain {
    columns: usize,
    entries: Vec<Value>,
}

impl Plain {
    fn random(rows: usize, columns: usize, seed: u64) -> Self {
        Self { columns, entries: values(rows * columns, seed) }
    }

    fn column(&self, j: usize) -> Vec<Value> {
        self.entries[j..].iter().step_by(self.columns).copied().collect()
    }

    fn times(&self, x: &[Value]) -> Vec<Value> {
        let rows = self.entries.chunks(self.columns);
        rows.map(|row| row.iter().zip(x).map(|(a, x)| a * x).sum()).collect()
    }

    fn adjoint_times(&self, y: &[Value]) -> Vec<Value> {
        let product = |j| self.column(j).iter().zip(y).map(|(a, y)| a.conj() * y).sum();
        (0..self.columns).map(product).collect()
    }

    fn dense<T: Real>(&self) -> DenseMatrix<T> {
        DenseMatrix::from_rows(self.shape().0, self.columns, &narrowed(&self.entries)).unwrap()
    }
}

impl Operator<f64> for Plain {
    fn shape(&self) -> (usize, usize) {
        (self.entries.len() / self.columns, self.columns)
    }

    fn apply(&self, x: &[Value], y: &mut [Value]) -> Result<(), Error> {
        y.copy_from_slice(&self.times(x));
        Ok(())
    }

    fn apply_adjoint(&self, y: &[Value], x: &mut [Value]) -> Result<(), Error> {
        x.copy_from_slice(&self.adjoint_times(y));
        Ok(())
    }
}
