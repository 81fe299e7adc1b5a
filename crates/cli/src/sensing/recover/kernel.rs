//! Deconvolution: the kernel of `recover`, and whether it takes signals or a picture.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use compressed_sensing::Convolution;
use formats::Array;
use ptx_launch::Real;

use crate::sensing::image::COLOURS;
use crate::sensing::{finite_values, room_for};
use crate::session::{Common, PictureOrArray, Session, TextOptions};

/// Reads an array, or a PNG as one of rows × columns, with a last axis for any colours.
pub fn read_values(session: &Session<'_>, path: &Path, text: &TextOptions) -> Result<Array> {
    let picture = match session.read_picture_or_complex(path, text)? {
        PictureOrArray::Array(array) => return Ok(array),
        PictureOrArray::Picture(picture) => picture,
    };
    let (planes, pixels) = (picture.planes(), picture.rows() * picture.columns());
    let mut samples = room_for(planes.len() * pixels)?;
    for pixel in 0..pixels {
        samples.extend(planes.iter().map(|plane| plane[pixel] as f32));
    }
    let shape = [picture.rows(), picture.columns(), COLOURS];
    Ok(Array::new(&shape[..if planes.len() == COLOURS { 3 } else { 2 }], samples)?)
}

pub struct Kernel {
    pub values: Array,
    /// The kernel's lengths, and those of one signal. Both have one, or both two.
    shape: Vec<usize>,
    signal_shape: Vec<usize>,
}

impl Kernel {
    /// A vector or a column takes a signal from each column of `y`. Any other takes `y` as a picture.
    pub fn new(
        common: &Common,
        (values, path): (Array, &Path),
        y: (&Array, &Path),
    ) -> Result<Self> {
        let (name, y_name, y_shape) = (path.display(), y.1.display(), y.0.shape());
        let [rows, columns] = match *values.shape() {
            [len @ (1..)] => [len, 1],
            [rows @ (1..), columns @ (1..)] => [rows, columns],
            ref shape => bail!(
                "the kernel {name} has the shape {shape:?}, but must be a signal or a grey picture"
            ),
        };
        ensure!(
            !values.is_complex() || values.to_complex::<f64>().iter().all(|tap| tap.im == 0.0),
            "the kernel {name} is complex, but must be real"
        );
        let (shape, signal_shape) = match *y_shape {
            [len @ (1..)] | [len @ (1..), 1] | [1, len @ (1..)] => {
                ensure!(
                    rows == 1 || columns == 1,
                    "the kernel {name} is {rows}×{columns}, but the measurements {y_name} are one signal, which needs one row or column"
                );
                (vec![rows * columns], vec![len])
            }
            [len @ (1..), (1..)] if columns == 1 => (vec![rows], vec![len]),
            [height @ (1..), width @ (1..)] | [height @ (1..), width @ (1..), COLOURS] => {
                (vec![rows, columns], vec![height, width])
            }
            _ => bail!(
                "the measurements {y_name} have the shape {y_shape:?}, but must be signals, a grey picture, or rows × columns × 3"
            ),
        };
        let blurred = match signal_shape[..] {
            [height, width] => format!("a {height}×{width} picture"),
            _ => format!("signals of length {}", signal_shape[0]),
        };
        common.say(format_args!("a {rows}×{columns} kernel, on {blurred}"));
        if shape.len() == 2 && rows == 1 && columns > 1 {
            common.say(
                "note: the kernel is a row, so it acts along the rows; for a signal in each column, make it a column",
            );
        }
        Ok(Self { values, shape, signal_shape })
    }

    /// The rows and the columns, if it takes a picture.
    pub fn picture(&self) -> Option<[usize; 2]> {
        self.signal_shape[..].try_into().ok()
    }

    pub fn convolution<T: Real>(&self, path: &Path) -> Result<Convolution<T>> {
        let taps = finite_values(&self.values, "kernel", path)?;
        Convolution::new(&self.signal_shape, &self.shape, &taps)
            .with_context(|| format!("cannot use the kernel {}", path.display()))
    }
}
