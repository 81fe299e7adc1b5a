//! Lists a NetworkX graph's arcs, in the order in which NetworkX meets them.

pub mod ties;

use graphalg::NONE;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyMapping};

use crate::arrays::Numpy;

type Object<'py> = Bound<'py, PyAny>;
type Listed = (Numpy<usize>, Numpy<u32>, Option<Numpy<f64>>, &'static str);

/// The widest kind of number among the weights.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Numbers {
    /// No edge has the attribute.
    Absent,
    Whole,
    Float,
    /// Python adds them otherwise than as `f64`: fractions, `float32`, or very large integers.
    Other,
}

/// Each node's position. Small integers are in a table too, which unlike the dict fits the cache.
struct Positions<'py> {
    by_node: Bound<'py, PyDict>,
    by_integer: Vec<u32>,
}

impl<'py> Positions<'py> {
    fn new(by_node: Bound<'py, PyDict>) -> Self {
        let mut by_integer = vec![NONE; 4 * by_node.len()];
        for (node, position) in by_node.keys().iter().zip(0..) {
            if let Some(cell) = integer(&node).and_then(|integer| by_integer.get_mut(integer)) {
                *cell = position;
            }
        }
        Self { by_node, by_integer }
    }

    fn of(&self, node: &Object) -> PyResult<u32> {
        match integer(node).and_then(|integer| self.by_integer.get(integer)) {
            Some(&position) if position != NONE => Ok(position),
            _ => self.by_node.as_any().get_item(node)?.extract(),
        }
    }
}

fn integer(node: &Object) -> Option<usize> {
    node.cast_exact::<PyInt>().ok()?.extract::<i64>().ok()?.try_into().ok()
}

struct Listing<'py> {
    positions: Positions<'py>,
    weight: Option<Object<'py>>,
    multigraph: bool,
    heads: Vec<u32>,
    weights: Vec<f64>,
    numbers: Numbers,
}

/// The offsets, heads and weights of compressed rows, and what kind of numbers the weights were.
/// `rows` maps each node to its neighbours, and `positions` has the nodes in order.
#[pyfunction]
pub fn list_arcs<'py>(
    rows: Bound<'py, PyAny>,
    positions: Bound<'py, PyDict>,
    weight: Option<Object<'py>>,
    multigraph: bool,
) -> PyResult<Listed> {
    let (nodes, positions) = (positions.keys(), Positions::new(positions));
    let (heads, weights, numbers) = (Vec::new(), Vec::new(), Numbers::Absent);
    let mut listing = Listing { positions, weight, multigraph, heads, weights, numbers };
    let mut offsets = vec![0];
    for node in nodes {
        rows.py().check_signals()?;
        listing.add_row(&node, rows.get_item(&node)?.cast()?)?;
        offsets.push(listing.heads.len());
    }

    let Listing { heads, weights, numbers, .. } = listing;
    let weights = (numbers != Numbers::Absent).then_some(Numpy(weights));
    let numbers = match numbers {
        Numbers::Absent | Numbers::Whole => "whole",
        Numbers::Float => "float",
        Numbers::Other => "other",
    };
    Ok((Numpy(offsets), Numpy(heads), weights, numbers))
}

impl<'py> Listing<'py> {
    /// Nearly all the time goes on cache misses. They overlap when a row's keys or values are
    /// fetched at once, and without a weight the edges' dicts are never touched.
    fn add_row(&mut self, tail: &Object, row: &Bound<'py, PyMapping>) -> PyResult<()> {
        let heads = row.keys()?;
        if self.weight.is_none() && !self.multigraph {
            return heads.iter().try_for_each(|head| self.add_head(&head));
        }
        for (head, data) in heads.iter().zip(row.values()?) {
            if self.multigraph {
                let parallel = data.cast::<PyMapping>()?.values()?;
                parallel.iter().try_for_each(|data| self.add_arc(tail, &head, &data))?;
            } else {
                self.add_arc(tail, &head, &data)?;
            }
        }
        Ok(())
    }

    fn add_head(&mut self, head: &Object) -> PyResult<()> {
        self.heads.push(self.positions.of(head)?);
        Ok(())
    }

    fn add_arc(&mut self, tail: &Object, head: &Object<'py>, data: &Object<'py>) -> PyResult<()> {
        self.add_head(head)?;
        let Some(name) = &self.weight else { return Ok(()) };
        let Some(value) = attribute(data, name)? else {
            self.weights.push(1.0);
            return Ok(());
        };
        let fault = |what| format!("the edge ({tail:?}, {head:?}) has {name:?} {value:?}, {what}");
        let (weight, numbers) =
            number(&value).ok_or_else(|| PyTypeError::new_err(fault("which is not a number")))?;
        if !weight.is_finite() {
            return Err(PyValueError::new_err(fault("which is not finite")));
        }
        self.weights.push(weight);
        self.numbers = self.numbers.max(numbers);
        Ok(())
    }
}

fn attribute<'py>(data: &Object<'py>, name: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    match data.cast_exact::<PyDict>() {
        Ok(dict) if dict.is_empty() => Ok(None),
        Ok(dict) => dict.get_item(name),
        Err(_) => data.contains(name)?.then(|| data.get_item(name)).transpose(),
    }
}

fn number(value: &Object) -> Option<(f64, Numbers)> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return Some((float.value(), Numbers::Float));
    }
    match value.extract::<i64>() {
        Ok(whole) if whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => {
            Some((whole as f64, Numbers::Whole))
        }
        _ => Some((value.extract().ok()?, Numbers::Other)),
    }
}
