//! Denoising on the CPU. Each thread takes all the steps between two sums on its own band of rows.
//!
//! A band is stored with a halo: copies of the nearest rows of its neighbours. It is stepped as if
//! it were the whole picture, which is wrong at its ends, but the error moves only a row a step and
//! so stays in the halo. The answer therefore does not depend on the bands.

use std::ops::Range;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::prefer_huge_pages;

use super::band::{FIELD, GROUP, Layout, NOISY, SCRATCH_LINES, Sweep};
use super::scaling::Scaling;
use super::{Steps, Sums};
use crate::error::Result;
use crate::memory::bytes_of;
use crate::shape::Shape;
use crate::solver::GPU_STRIDE;
use crate::vector::{squared_distance, vectorize};

/// A row for each step, and one for the sums.
const HALO: usize = GPU_STRIDE + 1;
/// A band has at least this many rows, so that its halos add little, and this many pixels, so that
/// a sweep is worth waking a thread for.
const LEAST_ROWS: usize = 4 * GROUP;
const LEAST_PIXELS: usize = 1 << 15;
const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Some rows of the picture, and the same with their halo.
struct Band {
    own: Range<usize>,
    stored: Range<usize>,
}

impl Band {
    fn all(shape: Shape) -> Vec<Self> {
        let most = (shape.rows / LEAST_ROWS).min(shape.len() / LEAST_PIXELS);
        let count = if most > 1 { most.min(rayon::current_num_threads()) } else { 1 };
        let start =
            |band: usize| (band * shape.rows.div_ceil(GROUP) / count * GROUP).min(shape.rows);
        let band = |own: Range<usize>| Self {
            stored: own.start.saturating_sub(HALO)..shape.rows.min(own.end + HALO),
            own,
        };
        (0..count).map(|number| band(start(number)..start(number + 1))).collect()
    }

    /// Where its own rows are among those stored.
    fn inner(&self) -> Range<usize> {
        self.own.start - self.stored.start..self.own.end - self.stored.start
    }

    /// The values in its rows, and in the scratch that follows them.
    fn lens(&self, layout: Layout) -> [usize; 2] {
        [self.stored.len() * layout.row_len(), SCRATCH_LINES * layout.pitch]
    }
}

fn stored_len(bands: &[Band], layout: Layout) -> usize {
    bands.iter().flat_map(|band| band.lens(layout)).sum()
}

/// What an [`Iteration`] holds, and its result.
pub(super) fn bytes<T>(shape: Shape) -> f64 {
    bytes_of::<T>(stored_len(&Band::all(shape), Layout::new(shape.columns)) + shape.len())
}

/// At least `len` zeros from the position given, which starts a cache line. If they would fill
/// half a huge page, they lie in whole ones: faults on small pages cost more than a short solve.
fn aligned_zeros<T: Real>(len: usize) -> (Vec<T>, usize) {
    let alignment = if len * size_of::<T>() < HUGE_PAGE / 2 { CACHE_LINE } else { HUGE_PAGE };
    let unit = alignment / size_of::<T>();
    let mut zeros = vec![T::zero(); len.next_multiple_of(unit) + unit];
    prefer_huge_pages(&mut zeros);
    let start = zeros.as_ptr().align_offset(alignment).min(unit);
    (zeros, start)
}

pub(super) struct Iteration<T> {
    scaling: Scaling,
    layout: Layout,
    bands: Vec<Band>,
    /// From `start` on, each band's rows and scratch.
    values: Vec<T>,
    start: usize,
    /// Those of the steps that have been put off.
    momenta: Vec<T>,
}

/// A band, and its share of the values.
struct Part<'a, T> {
    band: &'a Band,
    rows: &'a mut [T],
    scratch: &'a mut [T],
}

fn split<'a, T>(bands: &'a [Band], layout: Layout, mut values: &'a mut [T]) -> Vec<Part<'a, T>> {
    let part = |band: &'a Band| {
        let [rows, scratch] =
            band.lens(layout).map(|len| values.split_off_mut(..len).unwrap_or_default());
        Part { band, rows, scratch }
    };
    bands.iter().map(part).collect()
}

impl<T: Real> Iteration<T> {
    pub fn new(scaling: Scaling, input: &[T]) -> Self {
        let (layout, bands) = (Layout::new(scaling.shape.columns), Band::all(scaling.shape));
        let (mut values, start) = aligned_zeros(stored_len(&bands, layout));
        split(&bands, layout, &mut values[start..]).into_par_iter().for_each(|part| {
            let given = input[part.band.stored.start * layout.width..].chunks(layout.width);
            for (row, given) in part.rows.chunks_mut(layout.row_len()).zip(given) {
                let pairs = row[NOISY * layout.pitch..].iter_mut().zip(given);
                vectorize(
                    #[inline(always)]
                    move || pairs.for_each(|(noisy, &value)| *noisy = T::of(scaling.centre(value))),
                );
            }
        });
        Self { scaling, layout, bands, values, start, momenta: Vec::new() }
    }

    /// Copies into each halo the rows that it stands for.
    fn renew_halos(&mut self) {
        let halo = HALO * self.layout.row_len();
        let mut copies = Vec::new();
        let mut above = None;
        for Part { band, mut rows, .. } in
            split(&self.bands, self.layout, &mut self.values[self.start..])
        {
            if let Some((last_rows, lower_halo)) = above.take() {
                let (upper_halo, rest) = rows.split_at_mut(halo);
                let (first_rows, rest) = rest.split_at_mut(halo);
                copies.push([(upper_halo, last_rows), (lower_halo, first_rows)]);
                rows = rest;
            }
            if band.own.end < band.stored.end {
                let seam = rows.len() - 2 * halo;
                above = Some(rows[seam..].split_at_mut(halo));
            }
        }
        copies.into_par_iter().for_each(|seam| {
            seam.into_iter()
                .for_each(|(halo, rows): (&mut [T], &mut [T])| halo.copy_from_slice(rows));
        });
    }
}

impl<T: Real> Steps<T> for Iteration<T> {
    fn step(&mut self, momentum: T) -> Result<()> {
        assert!(self.momenta.len() < GPU_STRIDE, "the halos are too thin for another step");
        self.momenta.push(momentum);
        Ok(())
    }

    fn sums(&mut self) -> Result<Sums> {
        let (layout, momenta) = (self.layout, &std::mem::take(&mut self.momenta));
        let sweep = Sweep {
            layout,
            lambda: T::of(self.scaling.lambda),
            step: self.scaling.step(),
            momenta,
        };
        let parts = split(&self.bands, layout, &mut self.values[self.start..]).into_par_iter();
        let groups: Vec<_> =
            parts.map(|part| sweep.run(part.rows, part.band.inner(), part.scratch)).collect();
        self.renew_halos();
        let mut total = Sums::default();
        groups.into_iter().flatten().for_each(|group| total += group);
        Ok(total)
    }

    fn picture(mut self) -> Result<(Vec<T>, f64)> {
        let (scaling, layout) = (self.scaling, self.layout);
        let mut picture = vec![T::zero(); scaling.shape.len()];
        prefer_huge_pages(&mut picture);
        let mut rest = &mut picture[..];
        let pieces = self
            .bands
            .iter()
            .map(|band| rest.split_off_mut(..band.own.len() * layout.width).unwrap_or_default());
        let parts = split(&self.bands, layout, &mut self.values[self.start..]);
        let tasks: Vec<_> = parts.into_iter().zip(pieces).collect();
        let removed = tasks.into_par_iter().map(|(Part { band, rows, .. }, piece)| {
            let mut groups = vec![0.0; band.own.len().div_ceil(GROUP)];
            for (i, (row, x)) in band.inner().zip(piece.chunks_mut(layout.width)).enumerate() {
                layout.picture_row(rows, row, FIELD, x);
                groups[i / GROUP] += squared_distance(layout.line(rows, row, NOISY), x);
                vectorize(
                    #[inline(always)]
                    move || x.iter_mut().for_each(|value| *value = scaling.restore(value.widen())),
                );
            }
            groups
        });
        let removed = removed.collect::<Vec<_>>().into_iter().flatten().sum();
        Ok((picture, removed))
    }
}
