//! Linear operators: all that a solver knows of the matrix.

mod basis;
mod columns;
mod composed;
mod convolution;
mod cost;
mod dense;
mod norms;
mod parts;
mod products;
mod restricted;
mod selection;
mod sparse;
mod subsampled;
mod support;
mod width;

use ptx_launch::{Buffer, Device, Gpu, KernelInfo, Real};

pub use basis::Basis;
pub(crate) use columns::{Columns, Combination};
pub use composed::Composed;
pub use convolution::Convolution;
pub(crate) use cost::{CPU_BYTES_PER_SECOND, ProductCost, one_pass};
pub(crate) use dense::{Dense, Order};
pub use dense::{DenseMatrix, DenseView};
pub(crate) use norms::{column_norms, power_iteration, spectral_norm};
pub(crate) use parts::{AnyColumns, AnyCombination, Entries, OnParts, Parts};
pub(crate) use products::{Direction, multiply_on_cpu, multiply_on_device};
pub use products::{back_project, measure};
pub(crate) use restricted::Restricted;
pub(crate) use selection::Selection;
pub use sparse::SparseMatrix;
pub(crate) use sparse::{DeviceLines, Lines, LinesView};
pub(crate) use subsampled::InterleavedFourier;
pub use subsampled::Subsampled;
pub(crate) use support::{Lists, Places, Support, VACANT, own_list};
pub(crate) use width::Width;

use crate::error::{Result, check_len, ensure};

/// A linear map from signals to measurements, which need not be stored as a matrix.
///
/// An operator of your own runs on the CPU: an automatic device goes there, and a GPU refuses it.
///
/// ```
/// use compressed_sensing::{Device, Error, Iht, Operator};
///
/// /// Measures the first three of five values.
/// struct Head;
///
/// impl Operator<f64> for Head {
///     fn shape(&self) -> (usize, usize) {
///         (3, 5)
///     }
///
///     fn apply(&self, x: &[f64], y: &mut [f64]) -> Result<(), Error> {
///         y.copy_from_slice(&x[..3]);
///         Ok(())
///     }
///
///     fn apply_adjoint(&self, y: &[f64], x: &mut [f64]) -> Result<(), Error> {
///         x.copy_from_slice(&[y[0], y[1], y[2], 0.0, 0.0]);
///         Ok(())
///     }
/// }
///
/// let found = Iht::new(1).run(&Device::auto(), &Head, &[0.0, 2.0, 0.0])?;
/// assert_eq!(found.signal, [0.0, 2.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Operator<T: Real>: Sync {
    /// The rows and the columns: the lengths of the measurements and of the signal.
    fn shape(&self) -> (usize, usize);

    /// Sets y = Ax. Solvers always pass the lengths that [`shape`](Self::shape) gives.
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()>;

    /// Sets x = Aᵀy.
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()>;

    /// The length of each column, by which solvers rescale it. Estimates will do.
    ///
    /// By default they are exact if that takes at most 1,024 products. Otherwise every column is
    /// given an estimate of the typical length, so override this if lengths differ widely.
    fn column_norms(&self) -> Result<Vec<f64>> {
        norms::column_norms(&self)
    }

    /// Whether its vectors stand for complex ones. Other crates cannot name the result.
    #[doc(hidden)]
    fn width(&self) -> Width {
        Width::Real
    }

    /// Other crates cannot name the result, so only this crate's operators have shortcuts.
    #[doc(hidden)]
    fn structure(&self) -> Structure<'_, T> {
        Structure::Unknown
    }

    /// Other crates cannot name the result, so only this crate's operators have kernels.
    #[doc(hidden)]
    fn on_gpu(&self, _: &Gpu, _signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Err(ptx_launch::Error::CpuOnly("this operator".to_owned()).into())
    }

    /// The kernels that its products with so many signals, or fewer, may launch.
    #[doc(hidden)]
    fn kernels(&self, _signals: usize) -> Vec<KernelInfo> {
        Vec::new()
    }

    /// What a product with so many signals costs. It must not ask the device for its GPU.
    #[doc(hidden)]
    fn cost(&self, _: &Device, _signals: usize) -> ProductCost {
        ProductCost::default()
    }

    /// The most memory that a product with so many signals takes on the CPU, besides its operands.
    #[doc(hidden)]
    fn scratch_bytes(&self, signals: usize) -> f64 {
        products::matrix_scratch_bytes(self.structure(), signals)
    }
}

macro_rules! forward_through {
    ($pointer:ty) => {
        impl<T: Real, A: Operator<T> + ?Sized> Operator<T> for $pointer {
            fn shape(&self) -> (usize, usize) {
                A::shape(self)
            }

            fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
                A::apply(self, x, y)
            }

            fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
                A::apply_adjoint(self, y, x)
            }

            fn column_norms(&self) -> Result<Vec<f64>> {
                A::column_norms(self)
            }

            fn width(&self) -> Width {
                A::width(self)
            }

            fn structure(&self) -> Structure<'_, T> {
                A::structure(self)
            }

            fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
                A::on_gpu(self, gpu, signals)
            }

            fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
                A::kernels(self, signals)
            }

            fn cost(&self, device: &Device, signals: usize) -> ProductCost {
                A::cost(self, device, signals)
            }

            fn scratch_bytes(&self, signals: usize) -> f64 {
                A::scratch_bytes(self, signals)
            }
        }
    };
}

forward_through!(&A);
forward_through!(Box<A>);

/// What a solver can exploit in an operator.
#[derive(Clone, Copy)]
pub enum Structure<'a, T> {
    Unknown,
    Dense(Dense<'a, T>),
    Sparse(&'a SparseMatrix<T>),
    /// A complex operator that is made of a real one.
    Parts(Parts<'a, T>),
    /// AAᵀ = I.
    OrthonormalRows,
}

/// An operator's products on one GPU, for a fixed number of signals that lie one after another in
/// a buffer. Each checks the lengths of its buffers.
pub trait GpuOperator<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()>;

    fn apply(&mut self, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
        self.multiply(Direction::Forward, x, y)
    }

    fn apply_adjoint(&mut self, y: &Buffer<T>, x: &mut Buffer<T>) -> Result<()> {
        self.multiply(Direction::Adjoint, y, x)
    }

    /// The parts in which [`adjoint_in_parts`](Self::adjoint_in_parts) gives its product.
    fn adjoint_parts(&self) -> u32 {
        1
    }

    /// Leaves Aᵀy as parts, one after another, for a kernel that adds them up as it reads them.
    fn adjoint_in_parts(&mut self, y: &Buffer<T>, parts: &mut Buffer<T>) -> Result<()> {
        self.apply_adjoint(y, parts)
    }

    /// Whether the next three look at their support. If not, it need not be kept up.
    fn reads_supports(&self) -> bool {
        false
    }

    /// Sets y = Ax, for an x that is zero outside the support.
    fn apply_on_support(&mut self, _: &Support, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
        self.apply(x, y)
    }

    /// Sets x = Aᵀy, at least on the support.
    fn adjoint_on_support(&mut self, _: &Support, y: &Buffer<T>, x: &mut Buffer<T>) -> Result<()> {
        self.apply_adjoint(y, x)
    }

    /// Sets the overlaps to AᵀAx, at least on the support, for an x that is zero but at the last
    /// column listed. `scratch` has the length of Ax.
    fn overlaps(
        &mut self,
        _: &Support,
        x: &Buffer<T>,
        scratch: &mut Buffer<T>,
        overlaps: &mut Buffer<T>,
    ) -> Result<()> {
        self.apply(x, scratch)?;
        self.apply_adjoint(scratch, overlaps)
    }
}

pub(crate) fn check_operands<T>((rows, columns): (usize, usize), x: &[T], y: &[T]) -> Result<()> {
    check_len("x", x, columns)?;
    check_len("y", y, rows)
}

/// Guards a launch: each buffer must hold its length for each of the signals.
fn check_buffers<T: Real>(signals: u32, buffers: &[(&Buffer<T>, u32)]) -> Result<()> {
    let fits = |&(buffer, len): &(&Buffer<T>, u32)| buffer.len() == signals as usize * len as usize;
    ensure(buffers.iter().all(fits), "a vector does not match the operator")
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    let groups = [
        dense::kernels::<T>(),
        parts::kernels::<T>(),
        sparse::kernels::<T>(),
        subsampled::kernels::<T>(),
        convolution::kernels::<T>(),
        crate::wavelet::kernels::<T>(),
    ];
    groups.concat()
}
