//! Pictures, as PNG files.

use std::io::{self, Cursor, Read, Write};

use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Transformations};

use crate::Error;
use crate::error::Result;
use crate::limits::check_memory;
use crate::stream::read_whole;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1A\n";
/// No deflated stream expands by more than this.
const MOST_EXPANSION: usize = 1032;
/// PNG's own limit on a side.
const LONGEST_SIDE: usize = i32::MAX as usize;

/// A grey picture, or a red, green and blue one. A sample is 0 for black and 1 for white.
///
/// Samples are as they were stored: no gamma or colour profile is applied. Alpha is not among the
/// planes and does not change them; it is kept aside, and written back.
///
/// ```
/// use formats::Picture;
///
/// let mut file = Vec::new();
/// Picture::new(1, 3, vec![vec![0.0, 0.2, 7.0]])?.write_png(&mut file)?;
/// assert_eq!(Picture::read(&file[..])?.planes(), [[0.0, 0.2, 1.0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    rows: usize,
    columns: usize,
    planes: Vec<Vec<f64>>,
    alpha: Option<Vec<f64>>,
    sixteen_bits: bool,
}

fn damaged(error: DecodingError) -> Error {
    Error::Invalid(match error {
        DecodingError::IoError(_) => "the PNG file is cut short".to_owned(),
        other => format!("the PNG file is damaged: {other}"),
    })
}

impl Picture {
    /// An opaque 8-bit picture of one or three row-major planes.
    pub fn new(rows: usize, columns: usize, planes: Vec<Vec<f64>>) -> Result<Self> {
        Self { rows, columns, planes: Vec::new(), alpha: None, sixteen_bits: false }
            .with_planes(planes)
    }

    /// A picture with other samples, and this one's size, depth and alpha.
    pub fn with_planes(&self, planes: Vec<Vec<f64>>) -> Result<Self> {
        let Self { rows, columns, .. } = *self;
        let fault = if ![rows, columns].iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
            format!("a picture cannot be {rows}×{columns}")
        } else if !matches!(planes.len(), 1 | 3) {
            format!("a picture has 1 or 3 planes, not {}", planes.len())
        } else if let Some(plane) = planes.iter().find(|plane| plane.len() != rows * columns) {
            format!("a plane of {} samples does not make a {rows}×{columns} picture", plane.len())
        } else if planes.iter().flatten().any(|sample| sample.is_nan()) {
            "a picture cannot hold NaN".to_owned()
        } else {
            return Ok(Self { planes, alpha: self.alpha.clone(), ..*self });
        };
        Err(Error::Invalid(fault))
    }

    /// Whether the bytes start as a PNG file does.
    pub fn is_png(bytes: &[u8]) -> bool {
        bytes.starts_with(SIGNATURE)
    }

    /// Reads a PNG file of any colour type and depth. A palette of greys gives one plane.
    pub fn read(reader: impl Read) -> Result<Self> {
        Self::decode(&read_whole(reader, SIGNATURE, "a PNG picture")?)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::EXPAND);
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let header = decoder.read_header_info().map_err(damaged)?;
        let (rows, columns) = (header.height as usize, header.width as usize);
        let pixels = rows.saturating_mul(columns);
        if (pixels / 8).saturating_mul(header.bits_per_pixel()) / MOST_EXPANSION > bytes.len() {
            let size = bytes.len();
            return Err(Error::Invalid(format!(
                "{size} bytes cannot hold a {rows}×{columns} picture"
            )));
        }
        let mut reader = decoder.read_info().map_err(damaged)?;
        // The decoder would panic on such a palette.
        if reader.info().palette.as_ref().is_some_and(|palette| !palette.len().is_multiple_of(3)) {
            return Err(Error::Invalid("the PNG file's palette ends inside a colour".into()));
        }
        let (colour, depth) = reader.output_color_type();
        let (channels, width) = (colour.samples(), depth as usize / 8);
        let needed = pixels.saturating_mul(channels * (width + size_of::<f64>()));
        check_memory(needed, format_args!("a {rows}×{columns} picture"))?;
        let mut samples = vec![0; pixels * channels * width];
        let frame = reader.next_frame(&mut samples).map_err(damaged)?;
        if frame.buffer_size() != samples.len() {
            return Err(Error::Invalid(
                "the PNG file's first frame does not fill the picture".into(),
            ));
        }
        reader.finish().map_err(damaged)?;

        let plane = |channel: usize| {
            let own = samples.chunks_exact(width).skip(channel).step_by(channels);
            // An 8-bit sample stands for its byte twice over, as 255 does for 65535.
            own.map(|bytes| f64::from(u16::from_be_bytes([bytes[0], bytes[width - 1]])) / 65535.0)
                .collect()
        };
        let mut planes: Vec<Vec<f64>> = (0..channels).map(plane).collect();
        let alpha = planes.pop_if(|_| channels.is_multiple_of(2));
        if reader.info().color_type == ColorType::Indexed
            && planes.iter().all(|plane| *plane == planes[0])
        {
            planes.truncate(1);
        }
        Ok(Self { rows, columns, planes, alpha, sixteen_bits: depth == BitDepth::Sixteen })
    }

    /// The height.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The width.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The grey plane, or the red, green and blue ones, each in row-major order.
    pub fn planes(&self) -> &[Vec<f64>] {
        &self.planes
    }

    /// Writes a PNG file, clamping the samples to 0..=1. It has 16 bits if the picture was read
    /// from such a file, and otherwise 8.
    pub fn write_png(&self, mut writer: impl Write) -> io::Result<()> {
        let channels: Vec<&Vec<f64>> = self.planes.iter().chain(&self.alpha).collect();
        let colours =
            [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
        let samples = (0..self.rows * self.columns)
            .flat_map(|pixel| channels.iter().map(move |channel| channel[pixel].clamp(0.0, 1.0)));
        let (depth, bytes): (_, Vec<u8>) = if self.sixteen_bits {
            (
                BitDepth::Sixteen,
                samples.flat_map(|s| ((s * 65535.0).round() as u16).to_be_bytes()).collect(),
            )
        } else {
            (BitDepth::Eight, samples.map(|s| (s * 255.0).round() as u8).collect())
        };
        // Encoded in memory, because the encoder would hide the kind of an I/O error.
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.columns as u32, self.rows as u32);
        encoder.set_color(colours[channels.len() - 1]);
        encoder.set_depth(depth);
        let mut encoder = encoder.write_header()?;
        encoder.write_image_data(&bytes)?;
        encoder.finish()?;
        writer.write_all(&file)
    }
}
