//! Recovers a drawing from a fifth of its measurements, and prints it beside the naive answer.

use compressed_sensing::{Device, Error, Subsampled, TvRecover, back_project, generate, measure};

const SHAPE: [usize; 2] = [16, 32];

fn main() -> Result<(), Error> {
    let (device, [rows, columns]) = (Device::auto(), SHAPE);
    let is_inside = |i: usize| (4..12).contains(&(i / columns)) && (6..20).contains(&(i % columns));
    let drawing: Vec<f32> = (0..rows * columns).map(|i| is_inside(i).into()).collect();

    let positions = generate::random_positions(drawing.len(), drawing.len() / 5, 1)?;
    let sensor = Subsampled::dct(&SHAPE, &positions)?
        .with_signs(&generate::random_signs(drawing.len(), 1)?)?;
    let y = measure(&device, &sensor, &drawing)?;
    let (naive, found) =
        (back_project(&device, &sensor, &y)?, TvRecover::new(&SHAPE).run(&device, &sensor, &y)?);

    let text = |row: &[f32]| {
        row.iter().map(|&value| if value > 0.5 { '#' } else { '.' }).collect::<String>()
    };
    for (naive, found) in naive.chunks(columns).zip(found.signal.chunks(columns)) {
        println!("{}  {}", text(naive), text(found));
    }
    Ok(())
}
