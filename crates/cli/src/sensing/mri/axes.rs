//! What the axes of a scan's files mean.
//!
//! A `.npy` has the library's order. A `.cfl` has three axes of space and then the coils, and is a
//! volume if none of the three has length 1.

use std::fmt;

use anyhow::{Result, bail};
use compressed_sensing::complex::Complex;
use ptx_launch::Real;

use crate::complex_files::{ArrayKind, ComplexOutput};
use crate::sensing::room_for;

const COIL_AXIS: usize = 3;
const SET_AXIS: usize = 4;

#[derive(Clone, Copy)]
pub struct Axes {
    pub kind: ArrayKind,
    pub slices: usize,
    pub coils: usize,
    pub rows: usize,
    pub columns: usize,
    /// Only a `.cfl` can have several sets of maps.
    pub sets: usize,
    /// The axes of space in a `.cfl`.
    space: [usize; 3],
    /// Whether a `.npy` has an axis of slices.
    has_slices: bool,
}

impl Axes {
    pub fn of(shape: &[usize], kind: ArrayKind, has_coils: bool) -> Result<Self> {
        let plain = |slices, coils, rows, columns, has_slices| {
            let space = [slices, rows, columns];
            Ok(Self { kind, slices, coils, rows, columns, sets: 1, space, has_slices })
        };
        match (kind, shape) {
            _ if shape.contains(&0) => bail!("its shape {shape:?} is empty"),
            (ArrayKind::Cfl, _) => Self::of_cfl(shape),
            (_, &[rows, columns]) => plain(1, 1, rows, columns, false),
            (_, &[coils, rows, columns]) if has_coils => plain(1, coils, rows, columns, false),
            (_, &[slices, rows, columns]) => plain(slices, 1, rows, columns, true),
            (_, &[slices, coils, rows, columns]) => plain(slices, coils, rows, columns, true),
            _ => bail!(
                "its shape is {shape:?}, but must be [slices ×] {}rows × columns",
                if has_coils { "coils × " } else { "" }
            ),
        }
    }

    fn of_cfl(shape: &[usize]) -> Result<Self> {
        if let Some(axis) = (SET_AXIS + 1..shape.len()).find(|&axis| shape[axis] > 1) {
            bail!(
                "its axis {axis} has length {}, but only space (0 to 2) and coils (3) are understood: \
                 `bart slice {axis} 0` takes one part",
                shape[axis]
            );
        }
        let len = |axis: usize| shape.get(axis).copied().unwrap_or(1);
        let space = [0, 1, 2].map(len);
        let [slices, rows, columns] = match space {
            [1, rows, columns] | [rows, 1, columns] | [rows, columns, 1] => [1, rows, columns],
            volume => volume,
        };
        let (kind, coils, sets) = (ArrayKind::Cfl, len(COIL_AXIS), len(SET_AXIS));
        Ok(Self { kind, slices, coils, rows, columns, sets, space, has_slices: slices > 1 })
    }

    pub fn is_volume(&self) -> bool {
        self.kind == ArrayKind::Cfl && self.slices > 1
    }

    pub fn pixels(&self) -> usize {
        self.rows * self.columns
    }

    pub fn write_image<T: Real>(&self, output: &ComplexOutput, image: &[Complex<T>]) -> Result<()> {
        match output.kind() {
            ArrayKind::Cfl => output.write(&self.space, image),
            ArrayKind::Other => {
                let shape = [self.slices, self.rows, self.columns];
                output.write(&shape[usize::from(!self.has_slices)..], image)
            }
        }
    }

    pub fn write_maps<T: Real>(&self, output: &ComplexOutput, maps: &[Complex<T>]) -> Result<()> {
        match output.kind() {
            ArrayKind::Cfl => {
                let shape = [&self.space[..], &[self.coils]].concat();
                output.write(&shape, &transposed(maps, self.coils, self.pixels())?)
            }
            ArrayKind::Other => {
                let shape = [self.slices, self.coils, self.rows, self.columns];
                output.write(&shape[usize::from(!self.has_slices)..], maps)
            }
        }
    }

    /// The size in space, in words.
    pub fn size(&self) -> String {
        let Self { slices, rows, columns, .. } = self;
        let stacked = if *slices > 1 { format!("{slices} slices of ") } else { String::new() };
        format!("{stacked}{rows}×{columns}")
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.coils == 1 { "" } else { "s" };
        write!(f, "{} from {} coil{plural}", self.size(), self.coils)
    }
}

/// Transposes each of some matrices that lie one after another.
pub fn transposed<V: Copy>(values: &[V], rows: usize, columns: usize) -> Result<Vec<V>> {
    let mut turned = room_for(values.len())?;
    for matrix in values.chunks(rows * columns) {
        (0..columns).for_each(|column| turned.extend(matrix[column..].iter().step_by(columns)));
    }
    Ok(turned)
}
