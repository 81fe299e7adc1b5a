//! Recovers one sparse signal with several solvers.

use compressed_sensing::generate::SparseProblem;
use compressed_sensing::{Amp, BasisPursuit, Device, Error, Htp, Lasso};

fn main() -> Result<(), Error> {
    let device = Device::auto();
    let SparseProblem { matrix, signal, measurements: y, .. } =
        SparseProblem::<f64>::gaussian(500, 2000, 50, 1)?;
    for (name, found) in [
        ("HTP", Htp::new(50).run(&device, &matrix, &y)?),
        ("AMP", Amp::default().run(&device, &matrix, &y)?),
        ("basis pursuit", BasisPursuit::default().run(&device, &matrix, &y)?),
        ("LASSO", Lasso::with_ratio(0.01).run(&device, &matrix, &y)?),
    ] {
        let worst =
            found.signal.iter().zip(&signal).fold(0.0, |worst, (a, b)| (a - b).abs().max(worst));
        println!(
            "{name} {} after {} iterations on {device}: worst error {worst:.1e}",
            found.stop, found.iterations
        );
    }
    Ok(())
}
