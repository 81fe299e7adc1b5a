//! Vertex ids, exactly as a file wrote them.

use std::borrow::Cow;

use super::names::Names;

#[derive(Clone, Debug)]
pub(super) enum Ids {
    Consecutive {
        first: u64,
        count: usize,
    },
    /// Ascending.
    Numbers(Vec<u64>),
    Names(Names),
}

/// The id of each vertex. Whole numbers are in ascending order, and gaps between them are not
/// vertices; names are in order of first appearance.
#[derive(Clone, Debug)]
pub struct VertexIds(pub(super) Ids);

/// The number that prints exactly as `id`. So `007` is a name, and is not `7`.
pub(super) fn plain_number(id: &str) -> Option<u64> {
    if id.starts_with(['0', '+']) && id != "0" { None } else { id.parse().ok() }
}

impl VertexIds {
    pub(super) fn consecutive(first: u64, count: usize) -> Self {
        Self(Ids::Consecutive { first, count })
    }

    pub(super) fn len(&self) -> usize {
        match &self.0 {
            Ids::Consecutive { count, .. } => *count,
            Ids::Numbers(numbers) => numbers.len(),
            Ids::Names(names) => names.len(),
        }
    }

    /// The id of a vertex, unless there is no such vertex.
    pub fn get(&self, vertex: u32) -> Option<Cow<'_, str>> {
        let index = Some(vertex as usize).filter(|&index| index < self.len())?;
        Some(match &self.0 {
            Ids::Consecutive { first, .. } => (first + index as u64).to_string().into(),
            Ids::Numbers(numbers) => numbers[index].to_string().into(),
            Ids::Names(names) => names.get(index).into(),
        })
    }

    /// The vertex with this id. Among names, this is a linear search.
    pub fn find(&self, id: &str) -> Option<u32> {
        let index = match &self.0 {
            Ids::Consecutive { first, count } => {
                Some(plain_number(id)?.checked_sub(*first)? as usize).filter(|index| index < count)
            }
            Ids::Numbers(numbers) => numbers.binary_search(&plain_number(id)?).ok(),
            Ids::Names(names) => names.iter().position(|name| name == id),
        };
        index.map(|index| index as u32)
    }
}
