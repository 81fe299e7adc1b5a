//! Lists a NetworkX graph's arcs, in the order in which NetworkX meets them.

pub mod ties;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat};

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

struct Listing<'py> {
    positions: Bound<'py, PyDict>,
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
    let (py, nodes) = (rows.py(), positions.keys());
    let (heads, weights, numbers) = (Vec::new(), Vec::new(), Numbers::Absent);
    let mut listing = Listing { positions, weight, multigraph, heads, weights, numbers };
    let mut offsets = vec![0];
    for node in nodes {
        py.check_signals()?;
        listing.add_row(&node, &rows.get_item(&node)?)?;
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
    fn add_row(&mut self, tail: &Object<'py>, row: &Object<'py>) -> PyResult<()> {
        if self.weight.is_none() && !self.multigraph {
            // Leaving the edges' dicts untouched saves a cache miss for each.
            return row.try_iter()?.try_for_each(|head| self.add_head(&head?));
        }
        for_each_item(row, |head, data| match self.multigraph {
            true => for_each_item(data, |_key, data| self.add_arc(tail, head, data)),
            false => self.add_arc(tail, head, data),
        })
    }

    fn add_head(&mut self, head: &Object<'py>) -> PyResult<()> {
        let Some(position) = self.positions.get_item(head)? else {
            return Err(PyValueError::new_err(format!("{head:?} has an edge, but is not a node")));
        };
        self.heads.push(position.extract()?);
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

/// A view of a graph, or a graph with factories of its own, has other mappings than dicts.
fn for_each_item<'py>(
    mapping: &Object<'py>,
    mut visit: impl FnMut(&Object<'py>, &Object<'py>) -> PyResult<()>,
) -> PyResult<()> {
    if let Ok(dict) = mapping.cast_exact::<PyDict>() {
        return dict.iter().try_for_each(|(key, value)| visit(&key, &value));
    }
    mapping.call_method0(intern!(mapping.py(), "items"))?.try_iter()?.try_for_each(|item| {
        let (key, value): (Object, Object) = item?.extract()?;
        visit(&key, &value)
    })
}

fn attribute<'py>(data: &Object<'py>, name: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    match data.cast_exact::<PyDict>() {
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
