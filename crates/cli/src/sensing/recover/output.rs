//! Where the result of `recover` goes.

use anyhow::{Result, ensure};
use formats::Array;
use ptx_launch::Real;

use crate::sensing::image::{Image, ImageOutput};
use crate::sensing::number::{ArrayOutput, Number};
use crate::session::Common;
use crate::usage::Usage;

pub enum Output {
    Array(ArrayOutput),
    /// Only for deconvolution, whose result has the shape of its measurements.
    Png {
        output: ImageOutput,
        white: f64,
    },
}

impl Output {
    pub fn new(common: &Common, may_be_png: bool) -> Result<Self> {
        if common.destination()?.extension().as_deref() != Some("png") {
            return ArrayOutput::new(common).map(Self::Array);
        }
        ensure!(
            may_be_png,
            Usage("a `.png` needs --kernel, and no --path: use .csv, .json or .npy".into())
        );
        ImageOutput::new(common).map(|output| Self::Png { output, white: 1.0 })
    }

    /// Takes a picture's white from its measurements, and fails now if it could not be written.
    pub fn suit<T>(&mut self, y: &Array) -> Result<()> {
        let Self::Png { output, white } = self else { return Ok(()) };
        ensure!(!y.is_complex(), "the result is complex, which a `.png` cannot hold: use .npy");
        *white = y.values().fold(1.0, |most: f64, value| most.max(value.abs()));
        let (like, planes) = blank_picture(y.shape(), *white);
        output.check_room::<T>(&like, planes, 2 * planes)
    }

    pub fn write<T: Real, N: Number<T>>(
        &self,
        common: &Common,
        shape: &[usize],
        values: &[N],
    ) -> Result<()> {
        let (output, white) = match self {
            Self::Array(output) => return output.write(shape, values),
            Self::Png { output, white } => (output, *white),
        };
        ensure!(
            values.iter().all(|value| value.has_finite_parts()),
            "a colour or a column failed, which a `.png` cannot show: a `.npy` keeps the others, and gets the reason"
        );
        let (like, count) = blank_picture(shape, white);
        let plane = |colour| values.iter().skip(colour).step_by(count).map(|x| x.to_complex().re);
        let planes: Vec<Vec<T>> = (0..count).map(|colour| plane(colour).collect()).collect();
        output.write(common, &like, &Vec::from_iter(planes.iter().map(Vec::as_slice)))
    }
}

/// The picture that an array of this shape makes, and its planes.
fn blank_picture(shape: &[usize], white: f64) -> (Image, usize) {
    let (sides, colours) = shape.split_at(shape.len().min(2));
    (Image::new(sides.to_vec(), white), colours.iter().product())
}
