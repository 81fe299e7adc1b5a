//! The MRI jobs, on one slice. A setting is the iterations.

use std::path::Path;

use anyhow::Result;
use compressed_sensing::complex::Complex;
use compressed_sensing::mri::{Espirit, Scan, Sense};
use compressed_sensing::{Device, Real};

use crate::input::{Input, reals};
use crate::{Timed, serve, timed};

fn complex<T: Real>(path: Option<&Path>) -> Result<Vec<Complex<T>>> {
    Ok(reals(path)?.as_chunks().0.iter().map(|&[re, im]| Complex::new(re, im)).collect())
}

fn parts<T: Real>(values: &[Complex<T>]) -> Vec<f64> {
    values.iter().flat_map(|value| [value.re.widen(), value.im.widen()]).collect()
}

fn scan<T: Real>(input: &Input) -> Result<Timed<Scan<T>>> {
    let (samples, rows) = (complex(input.measured.as_deref())?, input.rows.get());
    let coils = samples.len() / rows / input.columns;
    timed(|| Scan::new([1, coils, rows, input.columns], samples))
}

pub fn sense<T: Real>(input: &Input) -> Result<()> {
    let maps = complex::<T>(input.matrix.as_deref())?;
    serve(
        scan(input)?,
        |scan, iterations| {
            let solver = Sense::default().max_iterations(iterations as usize);
            timed(|| solver.run(&Device::cpu(), scan, &maps))
        },
        |found| parts(&found.image),
    )
}

pub fn espirit<T: Real>(input: &Input) -> Result<()> {
    serve(
        scan::<T>(input)?,
        |scan, _| timed(|| Espirit::default().run(&Device::cpu(), scan)),
        |maps| parts(&maps.values),
    )
}
