//! The factors on a GPU. Only small matrices, and new random columns, pass to and from the host.

use ptx_launch::ptx::WARP;
use ptx_launch::unstable::load_together;
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Learn, SEGMENT, SetColumns, Sum, kernels, system_len};
use super::solve_kernel::Solve;
use super::{Beliefs, FIGURES, Pass, Prior, QUAD, Steps, width_of, with_squares};
use crate::completion::observed::Observed;
use crate::error::{Result, length};
use crate::operator::{DeviceLines, Lines};
use crate::partial_svd::{self, ROW_THREADS, add_up, gram_parts, launch_gram, mix};

/// The values of the systems that are held at once. They should stay in a large GPU's cache.
const BATCH_VALUES: usize = 1 << 22;

struct Side<T> {
    lines: DeviceLines<T>,
    /// The lines that have entries.
    observed: usize,
    /// Each line's first segment, and the end of the last: on the host, and on the GPU.
    firsts: Vec<u32>,
    first_segments: Buffer<u32>,
    /// The same for each segment's first entry.
    segment_starts: Buffer<u32>,
    segment_lines: Buffer<u32>,
    means: Buffer<T>,
    variances: Buffer<T>,
    figures: Buffer<T>,
}

impl<T: Real> Side<T> {
    fn new(gpu: &Gpu, lines: &Lines<T>) -> Result<Self> {
        let (mut firsts, mut starts, mut owners) = (vec![0], Vec::new(), Vec::new());
        for line in 0..lines.count() {
            starts.extend((lines.starts[line]..lines.starts[line + 1]).step_by(SEGMENT as usize));
            owners.resize(starts.len(), line as u32);
            firsts.push(starts.len() as u32);
        }
        starts.push(lines.values.len() as u32);
        Ok(Self {
            lines: DeviceLines::new(gpu, lines)?,
            observed: firsts.windows(2).filter(|pair| pair[0] < pair[1]).count(),
            first_segments: gpu.upload(&firsts)?,
            firsts,
            segment_starts: gpu.upload(&starts)?,
            segment_lines: gpu.upload(&owners)?,
            means: gpu.zeros(lines.count() * QUAD)?,
            variances: gpu.zeros(lines.count() * QUAD)?,
            figures: gpu.zeros(lines.count() * FIGURES)?,
        })
    }

    fn count(&self) -> usize {
        self.firsts.len() - 1
    }

    /// The segments to hold at once, which must include all those of any one line.
    fn batch(&self, width: usize) -> usize {
        let longest = self.firsts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        (BATCH_VALUES / system_len(width)).clamp(longest as usize, self.segment_lines.len())
    }
}

pub(super) struct Factors<'g, T> {
    gpu: &'g Gpu,
    sides: [Side<T>; 2],
    rank: usize,
    /// The beliefs, and then the parts of both Gram matrices.
    summary: Buffer<T>,
    systems: Buffer<T>,
}

impl<'g, T: Real> Factors<'g, T> {
    pub fn new(gpu: &'g Gpu, observed: &Observed<T>) -> Result<Self> {
        load_together(gpu, &[kernels::<T>(), partial_svd::kernels::<T>()].concat())?;
        let sides = [Side::new(gpu, &observed.rows)?, Side::new(gpu, &observed.columns)?];
        Ok(Self { gpu, sides, rank: 0, summary: gpu.allocate(0)?, systems: gpu.allocate(0)? })
    }

    fn priors_start(&self, side: usize) -> usize {
        FIGURES + 2 * self.rank * side
    }

    /// Where each Gram matrix starts in the summary, and where that ends.
    fn gram_bounds(&self) -> [usize; 3] {
        let [left, right] = self.sides.each_ref().map(|side| gram_parts(side.count()));
        [0, left, left + right]
            .map(|parts| self.priors_start(2) + parts * width_of(self.rank).pow(2))
    }
}

impl<T: Real> Steps<T> for Factors<'_, T> {
    fn refit(&mut self, side: usize, pass: Pass) -> Result<()> {
        let (priors, rank, width) =
            (self.priors_start(side) as u32, self.rank as u32, width_of(self.rank));
        let Self { gpu, sides: [left, right], summary, systems, .. } = self;
        let (own, other) = if side == 0 { (left, &*right) } else { (right, &*left) };
        let batch = (systems.len() / system_len(width)) as u32;
        let (width, system_len, mut first) = (width as u32, system_len(width) as u32, 0);
        while first < own.count() {
            let first_segment = own.firsts[first];
            let end = own.firsts.partition_point(|&start| start <= first_segment + batch) - 1;
            let count = own.firsts[end] - first_segment;
            let sum = Sum {
                lines: own.lines.view(),
                segment_starts: &own.segment_starts,
                segment_lines: &own.segment_lines,
                first: first_segment,
                count,
                own: &own.means,
                means: &other.means,
                variances: &other.variances,
                width,
                system_len,
                systems,
            };
            // SAFETY: `mix` made the factors this wide, and the batch's systems fit.
            unsafe { gpu.launch(Grid::strided(count as usize * WARP as usize), sum) }?;
            let solve = Solve {
                first: first as u32,
                end: end as u32,
                first_segments: &own.first_segments,
                systems,
                system_len,
                rank,
                width,
                beliefs: summary,
                priors,
                ridge: T::of(pass.ridge),
                caution: T::of(pass.caution),
                of_squares: T::of(pass.noise_weights[0]),
                of_doubt: T::of(pass.noise_weights[1]),
                relaxation: T::of(pass.relaxation),
                means: &mut own.means,
                variances: &mut own.variances,
                figures: &mut own.figures,
            };
            // SAFETY: the same, and the summary starts with beliefs of this rank.
            unsafe { gpu.launch(Grid::strided((end - first) * WARP as usize), solve) }?;
            first = end;
        }
        let learn = Learn {
            count: own.count() as u32,
            first_segments: &own.first_segments,
            observed: T::of(own.observed as f64),
            means: &own.means,
            variances: &own.variances,
            figures: &own.figures,
            rank,
            width,
            priors,
            beliefs: summary,
        };
        // SAFETY: the same, with a block for each prior and each figure.
        Ok(unsafe { gpu.launch(Grid::blocks(rank + FIGURES as u32, 1), learn) }?)
    }

    fn look(&mut self) -> Result<(Beliefs, [Vec<f64>; 2])> {
        let (width, bounds) = (width_of(self.rank), self.gram_bounds());
        for (side, start) in self.sides.iter().zip(bounds) {
            launch_gram(self.gpu, (&side.means, width), &mut self.summary, start)?;
        }
        let summary = self.summary.download()?;
        let priors = [0, 1].map(|side| {
            let pairs = summary[self.priors_start(side)..self.priors_start(side + 1)].chunks(2);
            pairs.map(|pair| Prior { centre: pair[0].widen(), spread: pair[1].widen() }).collect()
        });
        let grams =
            [0, 1].map(|side| add_up(&summary[bounds[side]..bounds[side + 1]], width * width));
        Ok((Beliefs { figures: std::array::from_fn(|i| summary[i].widen()), priors }, grams))
    }

    fn mix(&mut self, mixes: [&[T]; 2], beliefs: &Beliefs) -> Result<()> {
        let (gpu, old, width) = (self.gpu, width_of(self.rank), width_of(beliefs.rank()));
        length(system_len(width))?;
        for (side, own) in self.sides.iter_mut().zip(mixes) {
            let both = gpu.upload(&with_squares(own))?;
            for (tall, first) in [(&mut side.means, 0), (&mut side.variances, width)] {
                let mut mixed = gpu.allocate(0)?;
                mix(gpu, (tall, old), (&both, first, width), &mut mixed)?;
                *tall = mixed;
            }
        }
        if self.rank != beliefs.rank() {
            self.rank = beliefs.rank();
            self.summary = gpu.allocate(self.gram_bounds()[2])?;
            let batch = self.sides[0].batch(width).max(self.sides[1].batch(width));
            self.systems = gpu.allocate(batch * system_len(width))?;
        }
        let priors = beliefs.priors.iter().flatten().flat_map(|prior| [prior.centre, prior.spread]);
        Ok(self
            .summary
            .write(&Vec::from_iter(beliefs.figures.into_iter().chain(priors).map(T::of)))?)
    }

    fn set_last_columns(&mut self, side: usize, count: usize, values: &[T]) -> Result<()> {
        let (side, values) = (&mut self.sides[side], &self.gpu.upload(values)?);
        let rows = side.count();
        assert!(count <= self.rank && values.len() == rows * count, "the columns fit the factor");
        let kernel = SetColumns {
            values,
            rows: rows as u32,
            count: count as u32,
            first: (self.rank - count) as u32,
            width: width_of(self.rank) as u32,
            means: &mut side.means,
        };
        // SAFETY: the lengths were checked above.
        Ok(unsafe { self.gpu.launch(Grid::strided(rows * ROW_THREADS as usize), kernel) }?)
    }

    fn factor(&self, side: usize) -> Result<Vec<T>> {
        Ok(self.sides[side].means.download()?)
    }
}
