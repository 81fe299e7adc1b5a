//! Plain solvers, which are simply run for long.

use compressed_sensing::{Operator, TvRecover};

use crate::dot;

#[derive(Clone, Copy, Debug)]
pub enum Fit {
    Bound(f64),
    Lambda(f64),
}

impl Fit {
    pub fn tv(self, shape: &[usize]) -> TvRecover {
        match self {
            Self::Bound(bound) => TvRecover::new(shape).noise(bound),
            Self::Lambda(lambda) => TvRecover::new(shape).lambda(lambda),
        }
    }
}

pub fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// Ax − y
pub fn misfit(operator: &dyn Operator<f64>, x: &[f64], y: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; y.len()];
    operator.apply(x, &mut product).unwrap();
    product.iter().zip(y).map(|(product, y)| product - y).collect()
}

/// The misfit's multiplier, and its steps in the textbook primal-dual method.
struct Multiplier<'a> {
    operator: &'a dyn Operator<f64>,
    y: &'a [f64],
    fit: Fit,
    values: Vec<f64>,
}

impl<'a> Multiplier<'a> {
    fn new(operator: &'a dyn Operator<f64>, y: &'a [f64], fit: Fit) -> Self {
        Self { operator, y, fit, values: vec![0.0; y.len()] }
    }

    /// Gives Aᵀ times the new multiplier.
    fn step(&mut self, ahead: &[f64], step: f64) -> Vec<f64> {
        for (value, misfit) in self.values.iter_mut().zip(misfit(self.operator, ahead, self.y)) {
            *value += step * misfit;
        }
        let share = match self.fit {
            Fit::Bound(bound) => (1.0 - step * bound / norm(&self.values)).max(0.0),
            Fit::Lambda(lambda) => 1.0 / (1.0 + step * lambda),
        };
        self.values.iter_mut().for_each(|value| *value *= share);
        let mut pull = vec![0.0; ahead.len()];
        self.operator.apply_adjoint(&self.values, &mut pull).unwrap();
        pull
    }
}

/// For an operator of norm at most 3.
pub fn least_tv(operator: &dyn Operator<f64>, y: &[f64], width: usize, fit: Fit) -> Vec<f64> {
    let (len, primal_step, dual_step) = (operator.shape().1, 0.02, 2.5);
    let (mut x, mut ahead, mut field) = (vec![0.0; len], vec![0.0; len], vec![[0.0f64; 2]; len]);
    let mut multiplier = Multiplier::new(operator, y, fit);
    for _ in 0..8000 {
        let mut slope = multiplier.step(&ahead, dual_step);
        for (i, vector) in field.iter_mut().enumerate() {
            let below = if i + width < len { i + width } else { i };
            let right = if (i + 1).is_multiple_of(width) { i } else { i + 1 };
            vector[0] += dual_step * (ahead[below] - ahead[i]);
            vector[1] += dual_step * (ahead[right] - ahead[i]);
            *vector = vector.map(|part| part / norm(vector).max(1.0));
            slope[below] += vector[0];
            slope[right] += vector[1];
            slope[i] -= vector[0] + vector[1];
        }
        for i in 0..len {
            x[i] -= primal_step * slope[i];
            ahead[i] = x[i] - primal_step * slope[i];
        }
    }
    x
}

/// The least ‖x‖₁ instead, for an operator of norm 1.
pub fn least_l1(operator: &dyn Operator<f64>, y: &[f64], fit: Fit) -> Vec<f64> {
    let (len, primal_step, dual_step) = (operator.shape().1, 0.1, 9.0);
    let (mut x, mut ahead) = (vec![0.0; len], vec![0.0; len]);
    let mut multiplier = Multiplier::new(operator, y, fit);
    for _ in 0..2000 {
        for (i, slope) in multiplier.step(&ahead, dual_step).into_iter().enumerate() {
            let stepped: f64 = x[i] - primal_step * slope;
            let next = (stepped.abs() - primal_step).max(0.0).copysign(stepped);
            (ahead[i], x[i]) = (2.0 * next - x[i], next);
        }
    }
    x
}
