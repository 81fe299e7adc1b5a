//! Room for OMP's Cholesky factors on a GPU, which can grow with them.

use ptx_launch::ptx::Emitter;
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use crate::error::Result;
use crate::solver::{DeviceBatch, own};

pub(super) struct Factors<T> {
    /// For each signal a square of `room` rows.
    pub values: Buffer<T>,
    pub room: u32,
    signals: usize,
}

impl<T: Real> Factors<T> {
    pub fn new(batch: &DeviceBatch<T>, room: u32, signals: usize) -> Result<Self> {
        Ok(Self { values: batch.gpu.allocate((room * room) as usize * signals)?, room, signals })
    }

    /// Moves the running signals' factors, which must be full, to greater squares.
    pub fn enlarge(&mut self, batch: &mut DeviceBatch<T>, room: u32) -> Result<()> {
        let mut new = Self::new(batch, room.max(self.room), self.signals)?;
        let (gpu, grid) = (batch.gpu.clone(), batch.grid);
        let (old, old_room, room) = (&self.values, self.room, new.room);
        let kernel =
            Enlarge { control: batch.all().control, old, old_room, new: &mut new.values, room };
        // SAFETY: the grid's y is the signal. Each has a control and two squares, of which the new
        // is no smaller.
        unsafe { gpu.launch(grid, kernel) }?;
        *self = new;
        Ok(())
    }
}

parameters! {
    /// Copies each square into the corner of a greater one.
    pub(super) struct Enlarge<'a, T> {
        /// Negative for a signal that has stopped.
        control: &'a Buffer<T>,
        old: &'a Buffer<T>,
        old_room: u32,
        new: &'a mut Buffer<T>,
        room: u32,
    }
}

impl<T: Real> Kernel for Enlarge<'_, T> {
    const NAME: &'static str = "omp_enlarge";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(p.control.load(k.block_xy()[1]).lt(T::zero()));
        let len = p.old_room * p.old_room;
        let (old, new) = (own(k, p.old, len), own(k, p.new, p.room * p.room));
        k.grid_range(len, |i| {
            new.store((i / p.old_room).mul_add(p.room, i % p.old_room), old.load(i))
        });
    }
}
