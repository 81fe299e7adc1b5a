//! TV recovery on the CPU.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::Tuning;
use super::slack::Slack;
use crate::error::Result;
use crate::solver::{Batch, HostBatch, HostVectors, Problem, Steps};
use crate::total_variation::rows::{add_divergence, band_len, gradient, project};
use crate::vector::vectorize;

struct Memory<T> {
    /// x̄, and then u.
    ahead: Vec<T>,
    /// w.
    drift: Vec<T>,
    field: [Vec<T>; 2],
    /// s, if there is slack.
    multiplier: Vec<T>,
}

pub(super) struct Iteration<'p, T> {
    tuning: Tuning<T>,
    slack: Option<Slack<'p, T>>,
    batch: HostBatch<'p, T, Memory<T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(
        problem: &'p Problem<'p, T>,
        tuning: Tuning<T>,
        slack: Option<Slack<'p, T>>,
    ) -> Self {
        let zeros = || vec![T::zero(); tuning.shape.len()];
        let memory = |_, _: &mut _| Memory {
            ahead: zeros(),
            drift: zeros(),
            field: [zeros(), zeros()],
            multiplier: vec![T::zero(); slack.map_or(0, |slack| slack.direction.len())],
        };
        Self { tuning, slack, batch: HostBatch::new(problem, memory) }
    }
}

/// Step 1 on the rows from pixel `first` on, whose part of the field is given.
#[inline(always)]
fn raise_band<T: Real>(
    tuning: &Tuning<T>,
    ahead: &[T],
    first: usize,
    [down, across]: [&mut [T]; 2],
) {
    let (width, step) = (tuning.shape.columns, tuning.dual_step);
    let (mut slopes_down, mut slopes_across) = (vec![T::zero(); width], vec![T::zero(); width]);
    let rows = down.chunks_mut(width).zip(across.chunks_mut(width));
    for (start, (down, across)) in (first..).step_by(width).zip(rows) {
        let row = &ahead[start..][..width];
        let below = ahead.get(start + width..start + 2 * width).unwrap_or(row);
        gradient([&mut slopes_down, &mut slopes_across], row, below);
        let slopes = slopes_down.iter().zip(&slopes_across);
        for ((down, across), (&slope_down, &slope_across)) in
            down.iter_mut().zip(across).zip(slopes)
        {
            let stepped = [*down + step * slope_down, *across + step * slope_across];
            [*down, *across] = project(stepped, T::one());
        }
    }
}

fn raise_field<T: Real>(tuning: &Tuning<T>, memory: &mut Memory<T>) {
    let Memory { ahead, field: [down, across], .. } = memory;
    let band = band_len(tuning.shape);
    let bands = down.par_chunks_mut(band).zip(across.par_chunks_mut(band)).enumerate();
    bands.for_each(|(number, (down, across))| {
        vectorize(
            #[inline(always)]
            || raise_band(tuning, ahead, number * band, [down, across]),
        );
    });
}

/// Works out u, and puts it into the signal to be measured.
fn descend<T: Real>(tuning: &Tuning<T>, v: &mut HostVectors<'_, T>, memory: &mut Memory<T>) {
    let (Memory { ahead, drift, field: [down, across], .. }, width) =
        (memory, tuning.shape.columns);
    let (estimate, scale) = (&v.estimate, v.scales[0]);
    let rows = ahead.par_chunks_mut(width).zip(v.signal.par_chunks_mut(width)).enumerate();
    rows.with_min_len(band_len(tuning.shape) / width).for_each(|(row, (trial, signal))| {
        let start = row * width;
        add_divergence(trial, &estimate[start..], tuning.primal_step, [down, across], start);
        for ((trial, signal), &drift) in trial.iter_mut().zip(signal).zip(&drift[start..]) {
            *trial -= drift;
            *signal = scale * *trial;
        }
    });
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let Self { tuning, slack, batch } = self;
        batch.each(|v, memory| {
            raise_field(tuning, memory);
            descend(tuning, v, memory);
        });
        match slack {
            Some(slack) => {
                batch.measure()?;
                batch.each(|v, memory| slack.step(v, &mut memory.multiplier));
            }
            None => batch.find_residual()?,
        }
        batch.correlate()?;
        batch.each(|v, Memory { ahead, drift, .. }| {
            let (scale, entries) = (v.scales[0], v.candidate.iter_mut().zip(&v.estimate));
            for ((candidate, &old), (ahead, drift)) in entries.zip(ahead.iter_mut().zip(drift)) {
                let correction = scale * *candidate;
                *candidate = *ahead + correction;
                *ahead = *candidate + (*candidate - old);
                *drift -= correction;
            }
            v.commit();
        });
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
