//! The charts of a regression.

use std::collections::BTreeMap;

use compressed_sensing::{Fit, PathPoint};
use ptx_launch::Real;

use crate::chart::{Chart, Marks, NAMED_CURVES, Series};
use crate::terminal::printable;

/// Only the features that enter first are drawn.
const MOST_CURVES: usize = 200;
const LONGEST_NAME: usize = 24;
const ALPHA_AXIS: &str = "log10 of alpha";

pub fn of_coefficients<T: Real>(fit: &Fit<T>) -> Chart {
    let values = fit.coefficients.iter().map(|value| value.widen());
    let series = vec![Series::of_values("coefficient", Marks::Stems, values)];
    Chart {
        title: "Coefficients".to_owned(),
        axes: ["feature, from 0", "coefficient"],
        exponents: false,
        series,
    }
}

fn of_errors<T>(fit: &Fit<T>) -> Chart {
    let point = |point: &PathPoint<T>| (point.alpha.log10(), point.error);
    let chosen = fit.path.iter().filter(|point| point.alpha == fit.alpha).take(1).map(point);
    let series = vec![
        Series { label: "chosen", marks: Marks::Dots, points: chosen.collect() },
        Series {
            label: "mean of the folds",
            marks: Marks::Line,
            points: fit.path.iter().map(point).collect(),
        },
    ];
    Chart {
        title: "Held-out error".to_owned(),
        axes: [ALPHA_AXIS, "mean squared error"],
        exponents: false,
        series,
    }
}

fn of_curves<T: Real>(path: &[PathPoint<T>], names: &[&str]) -> Chart {
    let mut entries = BTreeMap::new();
    for (place, point) in path.iter().enumerate() {
        point.coefficients.iter().for_each(|term| _ = entries.entry(term.0).or_insert(place));
    }
    let mut features: Vec<usize> = entries.keys().copied().collect();
    features.sort_by_key(|feature| entries[feature]);
    features.truncate(MOST_CURVES);
    let at = |feature: usize, PathPoint { alpha, coefficients, .. }: &PathPoint<T>| {
        let found = coefficients.binary_search_by_key(&feature, |term| term.0);
        (alpha.log10(), found.map_or(0.0, |place| coefficients[place].1.widen()))
    };
    let points =
        features.iter().flat_map(|&feature| path.iter().map(move |point| at(feature, point)));
    let name = |(rank, &feature): (usize, &usize)| {
        (rank < NAMED_CURVES)
            .then(|| printable(names[feature]).chars().take(LONGEST_NAME).collect())
    };
    let marks = Marks::Curves(features.iter().enumerate().map(name).collect());
    let title = match entries.len() {
        ..=MOST_CURVES => "Coefficients".to_owned(),
        _ => format!("Coefficients of the first {MOST_CURVES} features to enter"),
    };
    let series = vec![Series { label: "coefficient", marks, points: points.collect() }];
    Chart { title, axes: [ALPHA_AXIS, "coefficient"], exponents: false, series }
}

pub fn of_path<T: Real>(fit: &Fit<T>, names: &[&str]) -> Vec<Chart> {
    vec![of_errors(fit), of_curves(&fit.path, names)]
}
