//! The transforms on a GPU: a complex FFT between two sparse matrices.
//!
//! The first matrix signs and orders the signal, and the second picks from the spectrum. For the
//! DCT they hold Makhoul's reordering and rotations (1980), so one FFT serves both transforms.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use ptx_launch::{Gpu, Real};
use rustdct::num_complex::Complex64;

use super::cpu::Transform;
use super::fft::{Fft, Twiddles};
use super::{Sample, Subsampled};
use crate::error::{Result, length};
use crate::operator::composed::chain;
use crate::operator::sparse::Products;
use crate::operator::{DeviceLines, GpuOperator, SparseMatrix};
use crate::shape::Shape;

struct Tables<T> {
    load: Arc<[DeviceLines<T>; 2]>,
    twiddles: Arc<Twiddles<T>>,
    pick: Arc<[DeviceLines<T>; 2]>,
}

pub(super) fn products<T: Real>(
    gpu: &Gpu,
    operator: &Subsampled<T>,
    signals: u32,
) -> Result<Box<dyn GpuOperator<T>>> {
    let shape @ Shape { rows, columns } = operator.shape;
    let spectra = 2 * shape.len() * signals as usize;
    if !shape.len().is_power_of_two() || length(2 * spectra).is_err() {
        let size = if rows == 1 { columns.to_string() } else { format!("{rows}×{columns}") };
        let job = format!("a transform of size {size}, not a power of two up to 2²⁸,");
        return Err(ptx_launch::Error::CpuOnly(job).into());
    }
    let tables = operator.resident.get_or_upload(gpu, || -> Result<_> {
        Ok(Tables {
            load: load(operator)?.upload(gpu)?,
            twiddles: Arc::new(Twiddles::new(gpu, shape)?),
            pick: pick(operator)?.upload(gpu)?,
        })
    })?;
    let [load, pick] =
        [&tables.load, &tables.pick].map(|matrix| Products::boxed(gpu, matrix.clone(), signals));
    let fft = Box::new(Fft::new(gpu, shape, tables.twiddles.clone(), signals)?);
    chain(gpu, chain(gpu, load, spectra, fft)?, spectra, pick)
}

/// From the signal to the FFT's input, in which real and imaginary parts alternate.
fn load<T: Real>(operator: &Subsampled<T>) -> Result<SparseMatrix<T>> {
    let shape = operator.shape;
    let reorder = |index: usize, len: usize| match operator.transform {
        Transform::Fourier(_) => index,
        Transform::Cosine(_) if index.is_multiple_of(2) => index / 2,
        Transform::Cosine(_) => len - 1 - index / 2,
    };
    let entries = (0..shape.len()).map(|position| {
        let [row, column] = shape.split(position);
        let place = reorder(row, shape.rows) * shape.columns + reorder(column, shape.columns);
        (2 * place, position, operator.sign(position))
    });
    SparseMatrix::from_entries(2 * shape.len(), shape.len(), &entries.collect::<Vec<_>>())
}

/// From the FFT's output to the measurements.
fn pick<T: Real>(operator: &Subsampled<T>) -> Result<SparseMatrix<T>> {
    let (Shape { rows, columns }, mut entries) = (operator.shape, Vec::new());
    let rotation =
        |index: usize, len: usize| Complex64::cis(-FRAC_PI_2 * index as f64 / len as f64);
    for (i, &Sample { frequency, imaginary, weight }) in operator.samples.iter().enumerate() {
        let [row, column] = frequency.map(|index| index as usize);
        let place = |column: usize| 2 * (row * columns + column);
        if let Transform::Fourier(_) = operator.transform {
            entries.push((i, place(column) + usize::from(imaginary), T::of(weight)));
            continue;
        }
        let (down, across) = (rotation(row, rows) * weight / 2.0, rotation(column, columns));
        for (column, factor) in
            [(column, down * across), ((columns - column) % columns, down * across.conj())]
        {
            entries.extend([
                (i, place(column), T::of(factor.re)),
                (i, place(column) + 1, T::of(-factor.im)),
            ]);
        }
    }
    SparseMatrix::from_entries(operator.samples.len(), 2 * rows * columns, &entries)
}
