//! `sparsewarp denoise`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use compressed_sensing::TvDenoise;
use ptx_launch::Real;

use super::image::{Image, ImageOutput};
use super::iterative::{Limits, finish, limited};
use super::run_in;
use crate::chart::{Chart, Marks, Series};
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Denoise {
    /// A signal or a picture: .png, .npy or delimited text
    input: PathBuf,
    /// The weight of the total variation; a PNG's values run from 0 to 1
    #[arg(long, value_name = "L")]
    lambda: f64,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

impl Denoise {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (output, plot) = (ImageOutput::new(common)?, self.plot.open()?);
        let session = Session::start(common, common.open_device()?)?;
        let image = Image::read(&session, "input", &self.input)?;
        run_in!(self, common, image.is_f32, session, &output, &plot, &image)
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        output: &ImageOutput,
        plot: &Plot,
        image: &Image,
    ) -> Result<Outcome> {
        let solver = limited!(TvDenoise::new(self.lambda), self.limits, plot.progress(&session));
        let planes = image.planes_in::<T>()?;
        let found = session.compute(|device| {
            planes
                .iter()
                .map(|plane| solver.run(device, &image.shape, plane))
                .collect::<Result<Vec<_>, _>>()
        })?;
        output.write(
            session.common,
            image,
            &found.iter().map(|found| &found.signal[..]).collect::<Vec<_>>(),
        )?;
        let is_signal = image.shape.contains(&planes[0].len());
        plot.write("duality gap", || {
            let line = |label, values: &[T]| {
                Series::of_values(label, Marks::Line, values.iter().map(|value| value.widen()))
            };
            is_signal.then(|| Chart {
                title: "Denoised signal".to_owned(),
                axes: ["position", "value"],
                exponents: false,
                series: vec![line("denoised", &found[0].signal), line("given", &planes[0])],
            })
        })?;
        finish(session, &found, "")
    }
}
