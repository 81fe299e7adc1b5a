//! The operators that Python objects hold between jobs, each in one precision.

use std::any::Any;
use std::sync::Arc;

use compressed_sensing::complex::{self, Complex, FromReal};
use compressed_sensing::{
    self as sensing, Basis, Composed, Convolution, DenseView, Error, Real, SparseMatrix, Subsampled,
};
use numpy::Element;
use pyo3::prelude::*;

use super::foreign::{Calls, Foreign, Functions};
use super::mismatch;
use super::numbers::{Complexes, Given, Reals, in_precision};
use crate::arrays::Array;
use crate::call::{self, Call, Job};
use crate::failure::Result;

type Shape = (usize, usize);

/// A library's operator. A view comes with the array that it borrows, and is dropped before it.
struct Kept<A: ?Sized> {
    operator: Box<A>,
    _values: Option<Box<dyn Any + Send + Sync>>,
}

type KeptReal<T> = Kept<dyn sensing::Operator<T> + Send>;
type KeptComplex<T> = Kept<dyn complex::Operator<T> + Send>;

enum Node {
    /// A [`KeptReal`] or a [`KeptComplex`].
    Kept(Box<dyn Any + Send + Sync>),
    RealFunctions(Functions),
    ComplexFunctions(Functions),
    Composed(Operator, Operator),
}

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "sparsewarp._native")]
pub struct Operator {
    node: Arc<Node>,
    #[pyo3(get)]
    pub shape: Shape,
}

/// The index arrays of a compressed matrix, in either of SciPy's types.
#[derive(FromPyObject)]
enum Structure {
    Narrow(Array<i32>, Array<i32>),
    Wide(Array<i64>, Array<i64>),
}

/// Calls a generic function in `f32` or in `f64`.
macro_rules! built {
    ($py:expr, $single:expr, $build:ident($($argument:expr),*)) => {
        call::run($py, move || match $single {
            true => $build::<f32>($($argument),*),
            false => $build::<f64>($($argument),*),
        })
    };
}

#[pymethods]
impl Operator {
    /// Real values are borrowed, and complex ones are copied.
    #[staticmethod]
    fn dense(py: Python<'_>, shape: Shape, values: Given, by_columns: bool) -> PyResult<Self> {
        call::run(py, move || match values {
            Given::Real(values) => in_precision!(Reals(values) => view(shape, values, by_columns)),
            Given::Complex(values) => in_precision!(Complexes(values) => {
                let copy = match by_columns {
                    true => complex::DenseMatrix::from_columns,
                    false => complex::DenseMatrix::from_rows,
                };
                Ok(Self::of_complex(copy(shape.0, shape.1, &values)?))
            }),
        })
    }

    #[staticmethod]
    fn sparse(
        py: Python<'_>,
        shape: Shape,
        structure: Structure,
        values: Reals,
        by_columns: bool,
    ) -> PyResult<Self> {
        call::run(
            py,
            move || in_precision!(Reals(values) => Ok(Self::of(structure.matrix(shape, &values, by_columns)?))),
        )
    }

    #[staticmethod]
    fn subsampled(
        py: Python<'_>,
        shape: Vec<usize>,
        positions: Array<usize>,
        signs: Option<Array<f64>>,
        is_fourier: bool,
        single: bool,
    ) -> PyResult<Self> {
        built!(py, single, subsampled(&shape, &positions, signs.as_deref(), is_fourier))
    }

    /// Haar's have one vanishing moment.
    #[staticmethod]
    fn wavelets(
        py: Python<'_>,
        shape: Vec<usize>,
        moments: usize,
        levels: usize,
        offsets: Vec<usize>,
        single: bool,
    ) -> PyResult<Self> {
        built!(py, single, wavelets(&shape, moments, levels, &offsets))
    }

    #[staticmethod]
    fn cosines(py: Python<'_>, shape: Vec<usize>, single: bool) -> PyResult<Self> {
        built!(py, single, cosines(&shape))
    }

    #[staticmethod]
    fn fourier(
        py: Python<'_>,
        shape: Vec<usize>,
        positions: Option<Array<usize>>,
        centred: bool,
        single: bool,
    ) -> PyResult<Self> {
        built!(py, single, fourier(&shape, positions.as_deref(), centred))
    }

    #[staticmethod]
    fn convolution(
        py: Python<'_>,
        shape: Vec<usize>,
        kernel_shape: Vec<usize>,
        kernel: Reals,
    ) -> PyResult<Self> {
        call::run(
            py,
            move || in_precision!(Reals(kernel) => Ok(Self::of(Convolution::new(&shape, &kernel_shape, &kernel)?))),
        )
    }

    /// Each function must give an array of the type that it takes.
    #[staticmethod]
    fn functions(
        shape: Shape,
        forward: Py<PyAny>,
        adjoint: Py<PyAny>,
        column_norms: Option<Array<f64>>,
        is_complex: bool,
    ) -> Self {
        let column_norms = column_norms.map(|norms| norms.to_vec());
        let (forward, adjoint) = (Arc::new(forward), Arc::new(adjoint));
        let node = if is_complex { Node::ComplexFunctions } else { Node::RealFunctions };
        Self::new(shape, node(Functions { shape, forward, adjoint, column_norms }))
    }

    #[staticmethod]
    fn composed(outer: Self, inner: Self) -> Self {
        Self::new((outer.shape.0, inner.shape.1), Node::Composed(outer, inner))
    }
}

impl Operator {
    fn new(shape: Shape, node: Node) -> Self {
        Self { node: Arc::new(node), shape }
    }

    fn of<T: Real>(operator: impl sensing::Operator<T> + Send + 'static) -> Self {
        let shape = operator.shape();
        let kept = KeptReal::<T> { operator: Box::new(operator), _values: None };
        Self::new(shape, Node::Kept(Box::new(kept)))
    }

    fn of_complex<T: Real>(operator: impl complex::Operator<T> + Send + 'static) -> Self {
        let shape = operator.shape();
        let kept = KeptComplex::<T> { operator: Box::new(operator), _values: None };
        Self::new(shape, Node::Kept(Box::new(kept)))
    }

    fn calls_python(&self) -> bool {
        match &*self.node {
            Node::Kept(_) => false,
            Node::RealFunctions(_) | Node::ComplexFunctions(_) => true,
            Node::Composed(outer, inner) => outer.calls_python() || inner.calls_python(),
        }
    }

    /// Runs a job on this operator, which the work gets from [`real`](Self::real) or
    /// [`complex`](Self::complex).
    pub fn run<R: Send + 'static>(
        self,
        call: Call<'_>,
        work: impl FnOnce(&Job, &Self, &Calls<'_>) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        call.run(move |job| {
            Calls::during(job, self.calls_python(), |calls| work(job, &self, calls))
        })
    }

    pub fn real<'a, T: Real + Element>(
        &'a self,
        calls: &'a Calls<'a>,
    ) -> Result<Box<dyn sensing::Operator<T> + 'a>> {
        Ok(match &*self.node {
            Node::Kept(kept) => {
                let kept = kept.downcast_ref::<KeptReal<T>>().ok_or_else(|| mismatch("types"))?;
                Box::new(&*kept.operator)
            }
            Node::RealFunctions(functions) => Box::new(Foreign { functions, calls }),
            Node::ComplexFunctions(_) => return Err(mismatch("types")),
            Node::Composed(outer, inner) => {
                Box::new(Composed::new::<T>(outer.real::<T>(calls)?, inner.real::<T>(calls)?)?)
            }
        })
    }

    pub fn complex<'a, T: Real + Element>(
        &'a self,
        calls: &'a Calls<'a>,
    ) -> Result<Box<dyn complex::Operator<T> + 'a>>
    where
        Complex<T>: Element,
    {
        Ok(match &*self.node {
            Node::Kept(kept) if let Some(kept) = kept.downcast_ref::<KeptComplex<T>>() => {
                Box::new(&*kept.operator)
            }
            Node::Kept(_) | Node::RealFunctions(_) => {
                Box::new(FromReal::new(self.real::<T>(calls)?))
            }
            Node::ComplexFunctions(functions) => Box::new(Foreign { functions, calls }),
            Node::Composed(outer, inner) => {
                let (outer, inner) = (outer.complex::<T>(calls)?, inner.complex::<T>(calls)?);
                Box::new(complex::Composed::new::<T>(outer, inner)?)
            }
        })
    }
}

impl Structure {
    fn matrix<T: Real>(
        &self,
        (rows, columns): Shape,
        values: &[T],
        by_columns: bool,
    ) -> Result<SparseMatrix<T>, Error> {
        macro_rules! copy {
            ($starts:expr, $indices:expr) => {
                match by_columns {
                    true => SparseMatrix::from_csc(rows, columns, $starts, $indices, values),
                    false => SparseMatrix::from_csr(rows, columns, $starts, $indices, values),
                }
            };
        }
        match self {
            Self::Narrow(starts, indices) => copy!(starts, indices),
            Self::Wide(starts, indices) => copy!(starts, indices),
        }
    }
}

fn view<T: Real>(shape: Shape, values: Array<T>, by_columns: bool) -> Result<Operator> {
    // SAFETY: the slice is in NumPy's memory, which `values` keeps in place. `Kept` holds that for
    // longer than the view, and lends the view only behind a trait that gives no values away.
    let slice: &'static [T] = unsafe { &*std::ptr::from_ref(&*values) };
    let borrow = if by_columns { DenseView::from_columns } else { DenseView::from_rows };
    let operator = Box::new(borrow(shape.0, shape.1, slice)?);
    let kept = KeptReal::<T> { operator, _values: Some(Box::new(values)) };
    Ok(Operator::new(shape, Node::Kept(Box::new(kept))))
}

fn subsampled<T: Real>(
    shape: &[usize],
    positions: &[usize],
    signs: Option<&[f64]>,
    is_fourier: bool,
) -> Result<Operator> {
    let transform = if is_fourier { Subsampled::<T>::fourier } else { Subsampled::dct };
    let mut sensor = transform(shape, positions)?;
    if let Some(signs) = signs {
        sensor = sensor.with_signs(&signs.iter().copied().map(T::of).collect::<Vec<_>>())?;
    }
    Ok(Operator::of(sensor))
}

fn wavelets<T: Real>(
    shape: &[usize],
    moments: usize,
    levels: usize,
    offsets: &[usize],
) -> Result<Operator> {
    let basis = match moments {
        1 => Basis::<T>::haar(shape, levels),
        _ => Basis::daubechies(shape, moments, levels),
    };
    Ok(Operator::of(basis?.shifted(offsets)?))
}

fn cosines<T: Real>(shape: &[usize]) -> Result<Operator> {
    Ok(Operator::of(Basis::<T>::dct(shape)?))
}

fn fourier<T: Real>(
    shape: &[usize],
    positions: Option<&[usize]>,
    centred: bool,
) -> Result<Operator> {
    let plain = complex::Fourier::<T>::new(shape)?;
    let whole = if centred { plain.centred() } else { plain };
    Ok(Operator::of_complex(match positions {
        Some(positions) => whole.sampled(positions)?,
        None => whole,
    }))
}
