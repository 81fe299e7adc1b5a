//! Signals and pictures, from and to PNG files or arrays.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use compressed_sensing::check_memory;
use formats::Picture;
use ptx_launch::Real;

use super::{bytes_of, columns_of, finite_values, rows_of};
use crate::output::Destination;
use crate::session::{Common, PictureOrArray, Session};
use crate::table::{Results, write_array};

pub const COLOURS: usize = 3;
/// A recovered picture may overshoot black and white by this much at its edges.
const OVERSHOOT: f64 = 0.1;
/// What writing a PNG holds for a sample: an `f64`, and two bytes at each stage of the encoding, in
/// buffers that may be half empty.
pub const BYTES_TO_ENCODE: f64 = 18.0;

/// One grey plane, or three coloured ones.
pub struct Image {
    /// One length, or the rows and the columns.
    pub shape: Vec<usize>,
    /// Empty if the source has them.
    planes: Vec<Vec<f64>>,
    /// The value of white: 1, or an array's greatest magnitude if that is more.
    pub white: f64,
    /// Whether `f32` holds all that the file did.
    pub is_f32: bool,
    /// The PNG that this came from, for its depth and alpha.
    source: Option<Picture>,
}

impl Image {
    pub fn new(shape: Vec<usize>, white: f64) -> Self {
        Self { shape, planes: Vec::new(), white, is_f32: false, source: None }
    }

    pub fn read(session: &Session<'_>, role: &str, path: &Path) -> Result<Self> {
        let array = match session.read_picture_or_array(path)? {
            PictureOrArray::Array(array) => array,
            PictureOrArray::Picture(picture) => {
                let blank = Self::new(vec![picture.rows(), picture.columns()], 1.0);
                return Ok(Self { is_f32: true, source: Some(picture), ..blank });
            }
        };
        let (shape, planes) = match array.shape() {
            shape @ ([_] | [_, _]) if !shape.contains(&0) => (shape, 1),
            [shape @ .., COLOURS] if shape.len() == 2 && !shape.contains(&0) => (shape, COLOURS),
            shape => bail!(
                "the {role} {} has the shape {shape:?}, but must be a signal, a grey picture, or rows × columns × 3",
                path.display()
            ),
        };
        let values = finite_values::<f64>(&array, role, path)?;
        let white = values.iter().fold(1.0, |most: f64, value| most.max(value.abs()));
        Ok(Self {
            planes: if planes == 1 { vec![values] } else { columns_of(&values, planes)? },
            is_f32: array.is_f32(),
            ..Self::new(shape.to_vec(), white)
        })
    }

    pub fn planes(&self) -> &[Vec<f64>] {
        self.source.as_ref().map_or(&self.planes, Picture::planes)
    }

    pub fn pixels(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn planes_in<T: Real>(&self) -> Result<Vec<Vec<T>>> {
        ensure!(T::of(self.white).is_finite(), "the value {:e} overflows {}", self.white, T::NAME);
        let samples = self.planes().len() * self.pixels();
        check_memory(bytes_of::<T>(samples), format_args!("a copy of {samples} values"))?;
        Ok(self.planes().iter().map(|plane| plane.iter().copied().map(T::of).collect()).collect())
    }

    /// The peak signal-to-noise ratio of other planes against these, in decibels.
    pub fn psnr<T: Real>(&self, planes: &[&[T]]) -> f64 {
        let pairs = self.planes().iter().flatten().zip(planes.iter().copied().flatten());
        let squares: f64 =
            pairs.map(|(truth, value)| ((truth - value.widen()) / self.white).powi(2)).sum();
        -10.0 * (squares / (self.planes().len() * self.pixels()) as f64).log10()
    }
}

/// Where a picture goes: a PNG file, or an array.
pub enum ImageOutput {
    Png(Destination),
    Array(Results),
}

impl ImageOutput {
    pub fn new(common: &Common) -> Result<Self> {
        let destination = common.destination()?;
        match destination.extension().as_deref() {
            Some("png") => Ok(Self::Png(destination)),
            _ => common.results().map(Self::Array),
        }
    }

    /// Fails now if, once `more_planes` have been made in `T`, there would be no room to write
    /// `planes` with the shape of `like`.
    pub fn check_room<T>(&self, like: &Image, planes: usize, more_planes: usize) -> Result<()> {
        let to_write = match self {
            // A source may have alpha.
            Self::Png(_) => BYTES_TO_ENCODE * (planes + usize::from(like.source.is_some())) as f64,
            Self::Array(_) => bytes_of::<T>(planes),
        };
        let pixels = like.pixels();
        let bytes = (to_write + bytes_of::<T>(more_planes)) * pixels as f64;
        Ok(check_memory(bytes, format_args!("a result of {pixels} pixels"))?)
    }

    /// Writes planes with the shape, white, depth and alpha of `like`.
    pub fn write<T: Real>(&self, common: &Common, like: &Image, planes: &[&[T]]) -> Result<()> {
        let destination = match self {
            Self::Png(destination) => destination,
            Self::Array(results) => {
                let colours = Some(planes.len()).filter(|&count| count > 1);
                let shape: Vec<usize> = like.shape.iter().copied().chain(colours).collect();
                return write_array(results, &shape, &rows_of(planes)?);
            }
        };
        let planes: Vec<Vec<f64>> = planes
            .iter()
            .map(|plane| plane.iter().map(|value| value.widen() / like.white).collect())
            .collect();
        let is_cut = |sample: &&f64| !(-OVERSHOOT..=1.0 + OVERSHOOT).contains(*sample);
        let cut = planes.iter().flatten().filter(is_cut).count();
        if cut > 0 {
            common.say(format_args!("note: a PNG cuts off values beyond black and white, here {cut} by far: .npy keeps them"));
        }
        let picture = match (&like.source, &like.shape[..]) {
            (Some(source), _) => source.with_planes(planes),
            (None, &[rows, columns]) => Picture::new(rows, columns, planes),
            (None, shape) => Picture::new(1, shape[0], planes),
        }?;
        destination.write(|out| picture.write_png(out))
    }
}
