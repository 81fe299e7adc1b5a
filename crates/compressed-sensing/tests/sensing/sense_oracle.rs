//! SENSE's operator and priors as plain formulas, and small scans made by them.

use std::f64::consts::TAU;

use compressed_sensing::Real;
use compressed_sensing::complex::Complex;
use compressed_sensing::mri::Scan;

use crate::eighths;

pub type Value = Complex<f64>;

/// The centred unitary transform along an axis of `len` points that are `stride` apart.
pub fn centred(values: &[Value], len: usize, stride: usize, sign: f64) -> Vec<Value> {
    let from_centre = |i: usize| i as f64 - (len / 2) as f64;
    let angle = |i: usize| sign * TAU * from_centre(i / len) * from_centre(i % len) / len as f64;
    let roots = Vec::from_iter((0..len * len).map(|i| Value::cis(angle(i)) / (len as f64).sqrt()));
    let output = |i: usize| {
        let point = i / stride % len;
        (0..len).map(|j| roots[point * len + j] * values[i - point * stride + j * stride]).sum()
    };
    (0..values.len()).map(output).collect()
}

pub fn noise(len: usize, seed: u64) -> Vec<Value> {
    eighths(2 * len, seed).chunks(2).map(|pair| Value::new(pair[0], pair[1] + 0.01) / 4.0).collect()
}

pub fn length(values: &[Value]) -> f64 {
    values.iter().map(Value::norm_sqr).sum::<f64>().sqrt()
}

pub fn nrmse<T: Real>(found: &[Complex<T>], truth: &[Value]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let miss = |(a, b): (&Complex<T>, &Value)| Value::new(a.re.widen(), a.im.widen()) - b;
    length(&Vec::from_iter(found.iter().zip(truth).map(miss))) / length(truth)
}

pub fn scaled<T: Real>(values: &[Value], factor: f64) -> Vec<Complex<T>> {
    values
        .iter()
        .map(|value| Complex::new(T::of(value.re * factor), T::of(value.im * factor)))
        .collect()
}

/// One slice: a disc with a bar in it, seen by uneven coils.
pub struct Case {
    pub shape: [usize; 4],
    pub picture: Vec<Value>,
    pub maps: Vec<Value>,
    pub is_taken: Vec<bool>,
    pub samples: Vec<Value>,
}

impl Case {
    /// It takes the centre, and one in `acceleration` of the other samples.
    pub fn new([coils, rows, columns]: [usize; 3], acceleration: u32, seed: u64) -> Self {
        let place = |i: usize| {
            let along = |i: usize, len: usize| (i as f64 - (len / 2) as f64) / len as f64;
            Value::new(along(i % columns, columns), along(i / columns % rows, rows))
        };
        let pixel = |z: Value| {
            let bar = f64::from(z.re.abs() < 0.1 && z.im.abs() < 0.25);
            Value::from_polar(f64::from(z.norm() < 0.4) + bar, 1.0)
        };
        let map = |i: usize| {
            let towards = place(i) * Value::cis(TAU * (i / (rows * columns)) as f64 / coils as f64);
            (towards * Value::new(1.0, 2.0)).exp() * 3.0
        };
        let draws = testkit::scattered(rows * columns, acceleration, seed).into_iter().enumerate();
        let mut case = Self {
            shape: [1, coils, rows, columns],
            picture: (0..rows * columns).map(place).map(pixel).collect(),
            maps: (0..coils * rows * columns).map(map).collect(),
            is_taken: draws.map(|(i, draw)| draw == 0 || place(i).norm() < 0.12).collect(),
            samples: Vec::new(),
        };
        case.samples = case.measure(&case.picture);
        case
    }

    pub fn scan(&self) -> Scan<f64> {
        Scan::new(self.shape, self.samples.clone()).unwrap()
    }

    fn transform(&self, values: &[Value], sign: f64) -> Vec<Value> {
        let [.., rows, columns] = self.shape;
        centred(&centred(values, columns, 1, sign), rows, columns, sign)
    }

    pub fn measure(&self, x: &[Value]) -> Vec<Value> {
        let seen = Vec::from_iter(self.maps.iter().zip(x.iter().cycle()).map(|(map, x)| map * x));
        let spectra = self.transform(&seen, -1.0).into_iter().zip(self.is_taken.iter().cycle());
        spectra.map(|(value, &is_taken)| value * f64::from(is_taken)).collect()
    }

    /// For samples that are 0 where none was taken.
    pub fn back_project(&self, y: &[Value]) -> Vec<Value> {
        let (pictures, pixels) = (self.transform(y, 1.0), self.picture.len());
        let term = |i: usize| self.maps[i].conj() * pictures[i];
        (0..pixels).map(|pixel| (pixel..y.len()).step_by(pixels).map(term).sum()).collect()
    }

    /// y − Ax.
    pub fn residual(&self, x: &[Value]) -> Vec<Value> {
        self.samples.iter().zip(self.measure(x)).map(|(y, fit)| y - fit).collect()
    }

    /// The least of the objective with total variation, by the method of Condat and Vũ.
    pub fn least_variation(&self, lambda: f64, iterations: usize) -> Vec<Value> {
        let ([.., columns], pixels) = (self.shape, self.picture.len());
        let gain = |i| self.maps[i..].iter().step_by(pixels).map(Value::norm_sqr).sum::<f64>();
        let step = 0.9 / (0..pixels).map(gain).fold(0.0, f64::max);
        let (mut x, mut field) = (vec![Value::ZERO; pixels], vec![[Value::ZERO; 2]; pixels]);
        let neighbours = |i: usize| {
            let below = if i + columns < pixels { i + columns } else { i };
            [below, if (i + 1).is_multiple_of(columns) { i } else { i + 1 }]
        };
        for _ in 0..iterations {
            let mut force = self.back_project(&self.residual(&x));
            for (i, vector) in field.iter().enumerate() {
                for (j, part) in neighbours(i).into_iter().zip(vector) {
                    force[i] += part;
                    force[j] -= part;
                }
            }
            let ahead = |i: usize| x[i] + force[i] * 2.0 * step;
            for (i, vector) in field.iter_mut().enumerate() {
                for (j, part) in neighbours(i).into_iter().zip(&mut *vector) {
                    *part += (ahead(j) - ahead(i)) / (16.0 * step);
                }
                let excess = (length(vector) / lambda).max(1.0);
                *vector = vector.map(|part| part / excess);
            }
            x.iter_mut().zip(force).for_each(|(x, force)| *x += force * step);
        }
        x
    }
}
