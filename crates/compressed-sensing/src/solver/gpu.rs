//! A batch's vectors on a GPU.

use ptx_launch::unstable::{download_with, load_together};
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Curvature, Residual};
use super::measurements::restore_length;
use super::{Batch, Problem, Status, Sum, Vectors};
use crate::error::Result;
use crate::operator::{GpuOperator, Support};

pub(crate) struct DeviceBatch<T> {
    pub gpu: Gpu,
    /// The grid of every kernel that takes [`Vectors`], made for the default block.
    pub grid: Grid,
    pub operator: Box<dyn GpuOperator<T>>,
    scales: Buffer<T>,
    pub estimate: Buffer<T>,
    pub signal: Buffer<T>,
    pub candidate: Buffer<T>,
    y: Buffer<T>,
    product: Buffer<T>,
    pub residual: Buffer<T>,
    /// The best signal so far. It is empty unless the solver keeps one.
    best: Buffer<T>,
    sums: Buffer<T>,
    control: Buffer<T>,
    /// What the host knows of those last two.
    known_status: Option<Vec<Status>>,
    known_control: Vec<T>,
    /// The length that each signal's measurements had.
    lengths: Vec<f64>,
}

impl<T: Real> DeviceBatch<T> {
    /// The state at x = 0.
    pub fn new(gpu: &Gpu, problem: &Problem<'_, T>) -> Result<Self> {
        let ((m, n), count) = (problem.operator.shape(), problem.ys.len());
        let in_all = gpu.blocks::<Residual<T>>(Grid::strided(m.max(n) * count));
        let blocks = in_all.div_ceil(count as u32);
        // They are loaded already, unless the solver has made an operator of its own.
        load_together(gpu, &problem.operator.kernels(count))?;
        let operator = problem.operator.on_gpu(gpu, count as u32)?;
        let (y, mut residual) = (problem.ys.upload(gpu)?, gpu.allocate(m * count)?);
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
            best: gpu.allocate(0)?,
            sums: gpu.zeros(Sum::COUNT * blocks as usize * count)?,
            control: gpu.zeros(count)?,
            known_status: None,
            known_control: vec![T::zero(); count],
            lengths: problem.origins.iter().map(|&(_, length)| length).collect(),
        })
    }

    /// Zeros, as many as the estimates have.
    pub fn like_estimate(&self) -> Result<Buffer<T>> {
        Ok(self.gpu.zeros(self.estimate.len())?)
    }

    /// Makes room for the best signal.
    pub fn keeping_best(self) -> Result<Self> {
        Ok(Self { best: self.like_estimate()?, ..self })
    }

    /// The kernels' view. They stay within it on `grid`.
    pub fn all(&mut self) -> Vectors<'_, T> {
        self.all_and_best().0
    }

    /// The same with the best signal, which is like the estimate after [`Self::keeping_best`].
    pub fn all_and_best(&mut self) -> (Vectors<'_, T>, &mut Buffer<T>) {
        self.known_status = None;
        let Self {
            scales, estimate, signal, candidate, y, product, residual, sums, control, ..
        } = self;
        let (n, m) = (scales.len() as u32, (y.len() / control.len()) as u32);
        let all = Vectors {
            n,
            scales,
            estimate,
            signal,
            candidate,
            m,
            y,
            product,
            residual,
            sums,
            control,
        };
        (all, &mut self.best)
    }

    /// candidate = Aᵀ residual
    pub fn correlate(&mut self) -> Result<()> {
        self.operator.apply_adjoint(&self.residual, &mut self.candidate)
    }

    /// The same, at least on the support.
    pub fn correlate_on(&mut self, support: &Support) -> Result<()> {
        self.operator.adjoint_on_support(support, &self.residual, &mut self.candidate)
    }

    /// As [`GpuOperator::overlaps`]. It may overwrite the product.
    pub fn find_overlaps(
        &mut self,
        support: &Support,
        x: &Buffer<T>,
        overlaps: &mut Buffer<T>,
    ) -> Result<()> {
        self.operator.overlaps(support, x, &mut self.product, overlaps)
    }

    /// product = A signal
    pub fn measure(&mut self) -> Result<()> {
        self.operator.apply(&self.signal, &mut self.product)
    }

    /// The same, for a signal that is zero outside the support.
    pub fn measure_on(&mut self, support: &Support) -> Result<()> {
        self.operator.apply_on_support(support, &self.signal, &mut self.product)
    }

    /// residual = y − product
    pub fn subtract_product(&mut self) -> Result<()> {
        // SAFETY: the kernel gets the vectors on their own grid.
        Ok(unsafe { self.gpu.clone().launch(self.grid, Residual { v: self.all() }) }?)
    }

    /// residual = y − A signal
    pub fn find_residual(&mut self) -> Result<()> {
        self.measure()?;
        self.subtract_product()
    }

    /// Sums the squares of the product.
    pub fn sum_curvature(&mut self) -> Result<()> {
        // SAFETY: the kernel gets the vectors on their own grid.
        Ok(unsafe { self.gpu.clone().launch(self.grid, Curvature { v: self.all() }) }?)
    }

    /// Each signal's, which is negative once it has stopped.
    pub fn controls(&self) -> &[T] {
        &self.known_control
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
                if Sum::GREATEST.contains(&sum) { parts.fold(0.0, f64::max) } else { parts.sum() }
            }))
        });
        Ok(self.known_status.insert(signals.collect()).clone())
    }

    fn signals(&mut self, wants_best: &[bool]) -> Result<Vec<Result<Vec<T>>>> {
        let (len, lengths) = (self.scales.len(), &self.lengths);
        let mut signals = vec![Ok(Vec::new()); lengths.len()];
        for (buffer, is_best) in [(&self.signal, false), (&self.best, true)] {
            if !wants_best.contains(&is_best) {
                continue;
            }
            let restore = |start: usize, piece: &[T]| -> Vec<_> {
                let all = (start / len..).zip(piece.chunks(len));
                let wanted = all.filter(|&(place, _)| wants_best[place] == is_best);
                wanted
                    .map(|(place, signal)| (place, restore_length(signal, lengths[place])))
                    .collect()
            };
            let pieces = download_with(buffer, 0..buffer.len(), len, restore)?;
            pieces.into_iter().flatten().for_each(|(place, signal)| signals[place] = signal);
        }
        Ok(signals)
    }
}
