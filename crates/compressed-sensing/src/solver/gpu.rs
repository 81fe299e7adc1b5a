//! A batch's vectors on a GPU.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Curvature, Residual};
use super::{Batch, Problem, Status, Sum, Vectors};
use crate::error::Result;
use crate::operator::GpuOperator;

pub(crate) struct DeviceBatch<T> {
    pub gpu: Gpu,
    /// The grid of every kernel that takes [`Vectors`]. They all have the default block.
    pub grid: Grid,
    operator: Box<dyn GpuOperator<T>>,
    scales: Buffer<T>,
    pub estimate: Buffer<T>,
    pub signal: Buffer<T>,
    pub candidate: Buffer<T>,
    y: Buffer<T>,
    product: Buffer<T>,
    pub residual: Buffer<T>,
    sums: Buffer<T>,
    control: Buffer<T>,
    /// What the host knows of those last two.
    known_status: Option<Vec<Status>>,
    known_control: Vec<T>,
}

impl<T: Real> DeviceBatch<T> {
    /// The state at x = 0.
    pub fn new(gpu: &Gpu, problem: &Problem<'_, T>) -> Result<Self> {
        let ((m, n), count) = (problem.operator.shape(), problem.ys.len());
        let in_all = gpu.blocks::<Residual<T>>(Grid::strided(m.max(n) * count));
        let blocks = in_all.div_ceil(count as u32);
        let operator = problem.operator.on_gpu(gpu, count as u32)?;
        let (y, mut residual) = (gpu.upload(&problem.ys.concat())?, gpu.allocate(m * count)?);
        residual.copy_from(&y)?;
        Ok(Self {
            gpu: gpu.clone(),
            grid: Grid::blocks(blocks, count as u32),
            operator,
            scales: gpu.upload(problem.scales)?,
            estimate: gpu.zeros(n * count)?,
            signal: gpu.zeros(n * count)?,
            candidate: gpu.allocate(n * count)?,
            y,
            product: gpu.zeros(m * count)?,
            residual,
            sums: gpu.zeros(Sum::COUNT * blocks as usize * count)?,
            control: gpu.zeros(count)?,
            known_status: None,
            known_control: vec![T::zero(); count],
        })
    }

    /// Zeros, as many as the estimates have.
    pub fn like_estimate(&self) -> Result<Buffer<T>> {
        Ok(self.gpu.zeros(self.estimate.len())?)
    }

    /// The kernels' view. They stay within it on `grid`.
    pub fn all(&mut self) -> Vectors<'_, T> {
        self.known_status = None;
        let Self {
            scales, estimate, signal, candidate, y, product, residual, sums, control, ..
        } = self;
        let (n, m) = (scales.len() as u32, (y.len() / control.len()) as u32);
        Vectors { n, scales, estimate, signal, candidate, m, y, product, residual, sums, control }
    }

    /// candidate = Aᵀ residual
    pub fn correlate(&mut self) -> Result<()> {
        self.operator.apply_adjoint(&self.residual, &mut self.candidate)
    }

    /// The same, at least where `support` is not zero.
    pub fn correlate_on(&mut self, support: &Buffer<T>) -> Result<()> {
        self.operator.adjoint_on_support(support, &self.residual, &mut self.candidate)
    }

    /// product = A signal
    pub fn measure(&mut self) -> Result<()> {
        self.operator.apply(&self.signal, &mut self.product)
    }

    /// residual = y − A signal
    pub fn find_residual(&mut self) -> Result<()> {
        self.measure()?;
        // SAFETY: the kernel gets the vectors on their own grid.
        Ok(unsafe { self.gpu.clone().launch(self.grid, Residual { v: self.all() }) }?)
    }

    /// Measures the signal, and sums the squares.
    pub fn find_curvature(&mut self) -> Result<()> {
        self.measure()?;
        // SAFETY: the kernel gets the vectors on their own grid.
        Ok(unsafe { self.gpu.clone().launch(self.grid, Curvature { v: self.all() }) }?)
    }

    /// Whether each signal is still running.
    pub fn running(&self) -> impl Iterator<Item = bool> {
        self.known_control.iter().map(|&control| control >= T::zero())
    }
}

impl<T: Real> Batch<T> for DeviceBatch<T> {
    fn steer(&mut self, controls: &[Option<f64>]) -> Result<()> {
        let controls: Vec<T> =
            controls.iter().map(|control| T::of(control.unwrap_or(-1.0))).collect();
        if controls != self.known_control {
            self.control.write(&controls)?;
            self.known_control = controls;
        }
        Ok(())
    }

    fn status(&mut self) -> Result<Vec<Status>> {
        if let Some(status) = &self.known_status {
            return Ok(status.clone());
        }
        let sums = self.sums.download()?;
        let blocks = sums.len() / Sum::COUNT / self.control.len();
        let signals = sums.chunks(Sum::COUNT * blocks).map(|sums| {
            Status(std::array::from_fn(|sum| {
                let parts = sums[sum * blocks..][..blocks].iter().map(|part| part.widen());
                if sum == Sum::Peak as usize { parts.fold(0.0, f64::max) } else { parts.sum() }
            }))
        });
        Ok(self.known_status.insert(signals.collect()).clone())
    }

    fn signals(&mut self) -> Result<Vec<Vec<T>>> {
        Ok(self.signal.download()?.chunks(self.scales.len()).map(<[T]>::to_vec).collect())
    }
}
