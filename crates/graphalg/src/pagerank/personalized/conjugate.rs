//! A phase of the head start by conjugate gradients (Hestenes and Stiefel, 1952), for c − Lc = r.
//!
//! On an undirected graph without weights, L is symmetric if each vertex's term in an inner product
//! counts as often as its degree. This then takes about a third of the power iteration's passes.

use std::array;

use ptx_launch::unstable::parallel::*;

use super::head_start::Goal;
use super::lines::{Line, add, each, halves, joined, multiply, subtract, zero_lines};
use super::walks::Walks;
use super::{LANES, greatest};
use crate::error::Result;
use crate::pagerank::Problem;
use crate::pagerank::cpu::parts;

/// The vertices that a thread updates at a time.
const PART: usize = 1 << 12;

pub(super) fn is_symmetric<T>(problem: &Problem<T>) -> bool {
    !problem.graph.is_directed() && !problem.weighted
}

pub(super) struct Conjugate {
    correction: Vec<Line<f32>>,
    direction: Vec<Line<f32>>,
    /// The direction, less L times it.
    image: Vec<Line<f32>>,
}

/// In `f64`, because the product of two tiny ranks could underflow.
#[inline(always)]
fn inner_term(a: [f32; LANES], b: [f32; LANES], parts: f64) -> [f64; LANES] {
    multiply(each(a, f64::from), each(b, |b| f64::from(b) * parts))
}

impl Conjugate {
    pub fn new(count: usize) -> Result<Self> {
        let (correction, direction) = (zero_lines(count)?, zero_lines(count)?);
        Ok(Self { correction, direction, image: zero_lines(count)? })
    }

    pub fn clear(&mut self, walks: &Walks) {
        for lines in [&mut self.correction, &mut self.direction, &mut self.image] {
            walks.clear(lines);
        }
    }

    /// Gives c, and the iterations taken. `residual` starts as r, and is used up.
    pub fn solve(
        &mut self,
        walks: &mut Walks,
        residual: &mut [Line<f32>],
        goal: &Goal,
    ) -> Result<(&[Line<f32>], usize)> {
        const NOTHING: [f32; LANES] = [0.0; LANES];
        walks.clear(&mut self.correction);
        let [mut squares, mut sizes] = self.reduce(walks, residual, NOTHING);
        self.advance(walks, residual, NOTHING, NOTHING);
        let mut spent = 0;
        while spent < goal.most_iterations && greatest(&sizes) > goal.tolerance {
            // A lane that is done stands still, rather than divide one rounding error by another.
            let is_running = sizes.map(|size| size > goal.tolerance);
            let ratio = |a: [f64; LANES], b: [f64; LANES]| {
                array::from_fn(
                    |lane| if is_running[lane] { (a[lane] / b[lane]) as f32 } else { 0.0 },
                )
            };
            let (length, earlier) = (ratio(squares, self.find_image(walks)), squares);
            [squares, sizes] = self.reduce(walks, residual, length);
            self.advance(walks, residual, length, ratio(squares, earlier));
            spent += 1;
            (goal.report)(greatest(&sizes))?;
        }
        // Adding the residual is a power iteration that needs no pass.
        walks.in_batches(&mut self.correction, |vertices, lines| {
            for (correction, residual) in lines.iter_mut().zip(&residual[vertices]) {
                correction.0 = add(correction.0, residual.0);
            }
            []
        });
        Ok((&self.correction, spent))
    }

    /// Gives the inner product of the direction and its image.
    fn find_image(&mut self, walks: &mut Walks) -> [f64; LANES] {
        walks.spread();
        let direction = &self.direction[..];
        walks.pull(
            direction,
            &mut self.image,
            #[inline(always)]
            |vertices, image| {
                let mut product = [0.0; LANES];
                for (vertex, line) in vertices.zip(image) {
                    let (own, parts) =
                        (direction[vertex].0, parts::<f32>(walks.shares.divisor(vertex)));
                    let part = parts.recip();
                    line.0 = subtract(own, each(line.0, |pulled| pulled * part));
                    product = add(product, inner_term(own, line.0, parts.into()));
                }
                product
            },
        )
    }

    /// Takes `length` times the image off the residual. Gives that one's inner product with itself,
    /// and its size summed over all vertices.
    fn reduce(
        &self,
        walks: &Walks,
        residual: &mut [Line<f32>],
        length: [f32; LANES],
    ) -> [[f64; LANES]; 2] {
        halves(walks.in_batches(
            residual,
            #[inline(always)]
            |vertices, residual| {
                let (mut squares, mut sizes) = ([0.0; LANES], [0.0; LANES]);
                for (vertex, line) in vertices.zip(residual) {
                    let parts = parts::<f32>(walks.shares.divisor(vertex));
                    line.0 = subtract(line.0, multiply(self.image[vertex].0, length));
                    squares = add(squares, inner_term(line.0, line.0, parts.into()));
                    sizes = add(sizes, each(line.0, |part| part.abs() * parts));
                }
                joined(squares, each(sizes, f64::from))
            },
        ))
    }

    /// Goes `length` along the direction, and turns to the residual plus `kept` times the direction.
    fn advance(
        &mut self,
        walks: &Walks,
        residual: &[Line<f32>],
        length: [f32; LANES],
        kept: [f32; LANES],
    ) {
        let parts = self.correction.par_chunks_mut(PART).zip(self.direction.par_chunks_mut(PART));
        parts.enumerate().for_each(|(part, (corrections, directions))| {
            let first = part * PART;
            for vertex in walks.reached.runs(first..first + directions.len()).flatten() {
                let (correction, direction) =
                    (&mut corrections[vertex - first], &mut directions[vertex - first]);
                correction.0 = add(correction.0, multiply(direction.0, length));
                direction.0 = add(residual[vertex].0, multiply(direction.0, kept));
            }
        });
    }
}
