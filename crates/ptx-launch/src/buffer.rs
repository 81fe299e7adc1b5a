//! Typed arrays in a GPU's memory.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use crate::unstable::transfer;
use crate::{Element, Error, Gpu};

/// A poisoned buffer is followed by this many bytes that nothing may write.
const GUARD_BYTES: usize = 256;

/// An array in the memory of one [`Gpu`], freed when dropped.
#[derive(Debug)]
pub struct Buffer<T> {
    pub(crate) gpu: Gpu,
    /// Null for an empty buffer, which the driver never hears of.
    pub(crate) address: u64,
    len: usize,
    /// What its guard is filled with, if it has one.
    guard: Option<u8>,
    ty: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    #[inline(never)]
    pub(crate) fn new(gpu: &Gpu, len: usize) -> Result<Self, Error> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes == 0 {
            return Ok(Self { gpu: gpu.clone(), address: 0, len, guard: None, ty: PhantomData });
        }
        let guard = gpu.guard_byte();
        let allocated =
            gpu.driver().allocate(bytes.saturating_add(guard.map_or(0, |_| GUARD_BYTES)));
        let address = allocated.map_err(|error| gpu.quantify(error, bytes))?;
        gpu.record(|activity| activity.allocations += 1);
        gpu.held_bytes().fetch_add(bytes, Relaxed);
        let buffer = Self { gpu: gpu.clone(), address, len, guard, ty: PhantomData };
        if let Some(byte) = guard {
            // SAFETY: the guard is the end of our own allocation.
            unsafe { gpu.driver().fill(address + bytes as u64, GUARD_BYTES, byte) }?;
        }
        Ok(buffer)
    }

    #[inline(never)]
    pub(crate) fn from_slice(gpu: &Gpu, values: &[T]) -> Result<Self, Error> {
        let mut buffer = Self::new(gpu, values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Sets every byte: 0 gives zeros, and 0xFF gives the largest integer.
    #[inline(never)]
    pub fn fill_bytes(&mut self, byte: u8) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        self.gpu.record(|activity| activity.bytes_filled_or_copied += self.bytes() as u64);
        // SAFETY: this is the whole of our own allocation.
        unsafe { self.gpu.driver().fill(self.address, self.bytes(), byte) }
    }

    /// Overwrites the first `values.len()` elements, after the work queued so far.
    #[inline(never)]
    pub fn write(&mut self, values: &[T]) -> Result<(), Error> {
        let copy = |start, piece: &mut [T]| piece.copy_from_slice(&values[start..][..piece.len()]);
        transfer::write_with(self, values.len(), copy).map(drop)
    }

    /// Queues a copy of `other`, which must have the same length and be on the same GPU.
    #[inline(never)]
    pub fn copy_from(&mut self, other: &Self) -> Result<(), Error> {
        if self.gpu != other.gpu {
            return Err(Error::ForeignBuffer("a copy".to_owned()));
        }
        if self.len != other.len {
            return Err(Error::CopyLength { from: other.len, to: self.len });
        }
        if self.is_empty() {
            return Ok(());
        }
        self.gpu.record(|activity| activity.bytes_filled_or_copied += 2 * self.bytes() as u64);
        // SAFETY: these are the whole of two allocations of one size, distinct because one is
        // borrowed exclusively.
        unsafe { self.gpu.driver().copy(self.address, other.address, self.bytes()) }
    }

    /// Waits for queued work, and copies the contents to the host.
    #[inline(never)]
    pub fn download(&self) -> Result<Vec<T>, Error> {
        transfer::download_range(self, 0..self.len)
    }
}

impl<T> Buffer<T> {
    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn is_overrun(&self) -> bool {
        let Some(byte) = self.guard else { return false };
        let (start, mut is_overrun) = (self.address + self.bytes() as u64, false);
        let mut compare = |guard: &[u8]| is_overrun = guard != [byte; GUARD_BYTES];
        // A failure here means a broken context, which the next call reports.
        // SAFETY: the guard is the end of our own allocation.
        let _ = unsafe { self.gpu.driver().read(start, GUARD_BYTES, &mut compare) };
        is_overrun
    }
}

impl<T> Drop for Buffer<T> {
    #[inline(never)]
    fn drop(&mut self) {
        if self.len > 0 {
            self.gpu.overruns().fetch_add(self.is_overrun().into(), Relaxed);
            self.gpu.held_bytes().fetch_sub(self.bytes(), Relaxed);
            // SAFETY: the allocation is ours alone, and is never used again.
            unsafe { self.gpu.driver().free(self.address) }
        }
    }
}
