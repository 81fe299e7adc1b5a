//! What a common neighbour is worth, as a whole number: sums of those are the same in any order.

use ptx_launch::unstable::parallel::*;

use super::Measure;
use crate::Graph;
use crate::error::Result;
use crate::graph::{Csr, Derived};
use crate::memory::collected;

/// Each vertex's 1 / ln(degree) in fixed point, with as many digits as no sum can overflow.
pub(super) struct Rarities {
    pub worths: Vec<u64>,
    /// What a worth of 1 stands for.
    pub unit: f64,
}

/// A self-loop counts twice.
pub(super) fn degree(rows: &Csr, vertex: u32) -> usize {
    let row = rows.row(vertex as usize);
    row.len() + usize::from(row.binary_search(&vertex).is_ok())
}

impl Derived for Rarities {
    fn derive(graph: &Graph) -> Result<Self> {
        let (rows, vertices) = (&graph.outgoing, 0..graph.vertex_count() as u32);
        let longest = rows.offsets.par_windows(2).map(|row| row[1] - row[0]).max().unwrap_or(0);
        // A sum has at most `longest` terms, each below 2.
        let scale = (1_u64 << (u64::from(longest | 1).leading_zeros() - 1)) as f64;
        // A vertex of degree 1 is a common neighbour of no two different vertices.
        let of_degree = |degree: usize| (scale / (degree.max(2) as f64).ln()).round() as u64;
        let of_low_degrees: Vec<u64> = (0..256).map(of_degree).collect();
        let worths = collected(vertices.into_par_iter().with_min_len(1 << 12).map(|vertex| {
            let degree = degree(rows, vertex);
            of_low_degrees.get(degree).copied().unwrap_or_else(|| of_degree(degree))
        }));
        Ok(Self { worths, unit: scale.recip() })
    }
}

/// A measure on a graph.
pub(super) struct Scoring<'g> {
    /// With each edge running both ways.
    pub rows: &'g Csr,
    /// For Adamic-Adar. For Jaccard, every common neighbour is worth 1.
    pub rarities: Option<&'g Rarities>,
}

impl<'g> Scoring<'g> {
    pub fn new(graph: &'g Graph, measure: Measure) -> Result<Self> {
        let graph = graph.undirected()?;
        let rarities = (measure == Measure::AdamicAdar).then(|| graph.derived()).transpose()?;
        Ok(Self { rows: &graph.outgoing, rarities })
    }

    #[inline]
    pub fn worth(&self, vertex: u32) -> u64 {
        self.rarities.map_or(1, |rarities| rarities.worths[vertex as usize])
    }

    /// The worth of one of the pair itself, which a self-loop can put in both rows. Jaccard counts
    /// those in the high half of a sum, since they shrink the union.
    pub fn worth_of_member(&self) -> u64 {
        if self.rarities.is_some() { 0 } else { 1 << 32 }
    }

    /// The pair with the shorter row first.
    #[inline]
    pub fn shorter_first(&self, (a, b): (u32, u32)) -> (u32, u32) {
        if self.rows.degree(a as usize) <= self.rows.degree(b as usize) { (a, b) } else { (b, a) }
    }

    /// A pair's score, from the summed worth of the vertices in both rows.
    #[inline]
    pub fn score(&self, (a, b): (u32, u32), sum: u64) -> f64 {
        let rows = self.rows;
        let is_leaf = |&vertex: &u32| degree(rows, vertex) == 1;
        match self.rarities {
            Some(_) if a == b && rows.row(a as usize).iter().any(is_leaf) => f64::INFINITY,
            Some(rarities) => sum as f64 * rarities.unit,
            None => {
                let (common, members) = (sum as u32, (sum >> 32) as u32);
                let union = rows.degree(a as usize) + rows.degree(b as usize) - common - members;
                f64::from(common) / f64::from(union.max(1))
            }
        }
    }
}
