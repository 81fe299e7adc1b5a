//! Vertex ids, exactly as a file wrote them.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::Error;
use crate::error::Result;

#[derive(Clone, Debug)]
enum Ids {
    Consecutive {
        first: u64,
        count: usize,
    },
    /// Ascending.
    Numbers(Vec<u64>),
    Names(Vec<String>),
}

/// The id of each vertex. Whole numbers are in ascending order, and gaps between them are not
/// vertices; names are in order of first appearance.
#[derive(Clone, Debug)]
pub struct VertexIds(Ids);

/// The number that prints exactly as `id`. So `007` is a name, and is not `7`.
fn plain_number(id: &str) -> Option<u64> {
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
            Ids::Names(names) => names[index].as_str().into(),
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

/// Turns a sequence of ids into vertices. It hashes nothing until it meets a name.
#[derive(Default)]
pub(super) struct Numberer {
    /// The numbers themselves, or once there are names, their order of first appearance.
    keys: Vec<u64>,
    names: HashMap<String, u64>,
}

impl Numberer {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn push(&mut self, id: &str) {
        if self.names.is_empty() {
            if let Some(number) = plain_number(id) {
                return self.keys.push(number);
            }
            std::mem::take(&mut self.keys)
                .into_iter()
                .for_each(|number| self.push_name(&number.to_string()));
        }
        self.push_name(id);
    }

    fn push_name(&mut self, name: &str) {
        let key = self.names.get(name).copied().unwrap_or_else(|| {
            let next = self.names.len() as u64;
            self.names.insert(name.to_owned(), next);
            next
        });
        self.keys.push(key);
    }

    /// The ids, and the vertex for each one that was pushed.
    pub fn finish(self) -> Result<(VertexIds, Vec<u32>)> {
        if u32::try_from(self.keys.len() / 2).is_err() {
            return Err(Error::Invalid(format!("there are more than {} edges", u32::MAX)));
        }
        let (ids, vertices) =
            if self.names.is_empty() { number(&self.keys) } else { name(&self.keys, self.names) };
        Ok((VertexIds(ids), vertices))
    }
}

fn number(keys: &[u64]) -> (Ids, Vec<u32>) {
    let highest = keys.iter().copied().max().unwrap_or(0);
    if highest > 2 * keys.len() as u64 {
        let mut numbers = keys.to_vec();
        numbers.sort_unstable();
        numbers.dedup();
        let vertices =
            keys.iter().map(|key| numbers.partition_point(|number| number < key) as u32).collect();
        return (Ids::Numbers(numbers), vertices);
    }
    let mut table = vec![0u32; highest as usize + 1];
    keys.iter().for_each(|&key| table[key as usize] = 1);
    let numbers: Vec<u64> = (0..=highest).filter(|&key| table[key as usize] == 1).collect();
    (0..).zip(&numbers).for_each(|(vertex, &key)| table[key as usize] = vertex);
    (Ids::Numbers(numbers), keys.iter().map(|&key| table[key as usize]).collect())
}

fn name(keys: &[u64], names: HashMap<String, u64>) -> (Ids, Vec<u32>) {
    let mut names: Vec<(String, u64)> = names.into_iter().collect();
    // Negative or zero-padded numbers are kept as text, but still go in ascending order.
    let numeric = names.iter().all(|(name, _)| name.parse::<i128>().is_ok());
    names.sort_by_cached_key(|(name, key)| (name.parse::<i128>().ok().filter(|_| numeric), *key));
    let mut vertices = vec![0; names.len()];
    (0..).zip(&names).for_each(|(vertex, &(_, key))| vertices[key as usize] = vertex);
    let names = names.into_iter().map(|(name, _)| name).collect();
    (Ids::Names(names), keys.iter().map(|&key| vertices[key as usize]).collect())
}
