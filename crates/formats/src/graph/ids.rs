//! Vertex ids, exactly as a file wrote them.

use std::borrow::Cow;
use std::collections::HashMap;

use rayon::prelude::*;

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

/// Sorting this many ids at least at a time keeps a copy of them all from ever being made.
const SORTED_TOGETHER: usize = 1 << 16;

/// Turns ids into vertices. It hashes nothing until it meets a name.
///
/// A key is the number itself, or once there are names, the id's order of first appearance.
#[derive(Default)]
pub(super) struct Numberer {
    /// Two for each edge.
    ends: Vec<u64>,
    /// Vertices that were named by themselves.
    loose: Vec<u64>,
    names: HashMap<String, u64>,
}

impl Numberer {
    pub fn push_edge(&mut self, from: &str, to: &str) {
        for id in [from, to] {
            let key = self.key(id);
            self.ends.push(key);
        }
    }

    pub fn push_vertex(&mut self, id: &str) {
        let key = self.key(id);
        self.loose.push(key);
    }

    #[inline]
    fn key(&mut self, id: &str) -> u64 {
        plain_number(id).filter(|_| self.names.is_empty()).unwrap_or_else(|| {
            self.use_names();
            intern(&mut self.names, id)
        })
    }

    fn use_names(&mut self) {
        if self.names.is_empty() {
            self.ends
                .iter_mut()
                .chain(&mut self.loose)
                .for_each(|key| *key = intern(&mut self.names, &key.to_string()));
        }
    }

    /// Adds the next piece of the file.
    pub fn append(&mut self, mut later: Self) {
        if !(self.names.is_empty() && later.names.is_empty()) {
            self.use_names();
            later.use_names();
            let mut names: Vec<_> = later.names.into_iter().collect();
            names.sort_unstable_by_key(|name| name.1);
            let keys: Vec<u64> =
                names.iter().map(|(name, _)| intern(&mut self.names, name)).collect();
            later
                .ends
                .iter_mut()
                .chain(&mut later.loose)
                .for_each(|key| *key = keys[*key as usize]);
        }
        self.ends.extend(later.ends);
        self.loose.extend(later.loose);
    }

    /// The ids, and the edges as vertices.
    pub fn finish(mut self, extra_vertices: &[String]) -> Result<(VertexIds, Vec<(u32, u32)>)> {
        extra_vertices.iter().for_each(|id| self.push_vertex(id));
        let keys = || self.ends.iter().chain(&self.loose).copied();
        let highest = keys().max().ok_or_else(|| Error::Invalid("the file has no edges".into()))?;
        let (ids, table) = match () {
            () if !self.names.is_empty() => order_names(self.names),
            // A table is far quicker than a search, and affordable while the numbers are dense.
            () if highest <= (self.ends.len() / 2 + self.loose.len()) as u64 => {
                order_dense(keys(), highest)
            }
            () => (Ids::Numbers(distinct(keys())), Vec::new()),
        };
        let vertex = |key: u64| match &ids {
            Ids::Numbers(numbers) if table.is_empty() => {
                numbers.partition_point(|&number| number < key) as u32
            }
            _ => table[key as usize],
        };
        let ends =
            self.ends.par_chunks_exact(2).map(|ends| (vertex(ends[0]), vertex(ends[1]))).collect();
        Ok((VertexIds(ids), ends))
    }
}

fn intern(names: &mut HashMap<String, u64>, name: &str) -> u64 {
    names.get(name).copied().unwrap_or_else(|| {
        let next = names.len() as u64;
        names.insert(name.to_owned(), next);
        next
    })
}

fn distinct(mut keys: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut numbers = Vec::new();
    loop {
        let known = numbers.len();
        numbers.extend(keys.by_ref().take(known.max(SORTED_TOGETHER)));
        if numbers.len() == known {
            numbers.shrink_to_fit();
            return numbers;
        }
        numbers.par_sort_unstable();
        numbers.dedup();
    }
}

/// The ids, and the vertex for each key.
fn order_dense(keys: impl Iterator<Item = u64>, highest: u64) -> (Ids, Vec<u32>) {
    let mut table = vec![0u32; highest as usize + 1];
    keys.for_each(|key| table[key as usize] = 1);
    let numbers: Vec<u64> = (0..=highest).filter(|&key| table[key as usize] == 1).collect();
    (0..).zip(&numbers).for_each(|(vertex, &key)| table[key as usize] = vertex);
    (Ids::Numbers(numbers), table)
}

/// The ids, and the vertex for each key.
fn order_names(names: HashMap<String, u64>) -> (Ids, Vec<u32>) {
    let mut names: Vec<(String, u64)> = names.into_iter().collect();
    // Negative or zero-padded numbers are kept as text, but still go in ascending order.
    let numeric = names.iter().all(|(name, _)| name.parse::<i128>().is_ok());
    names.sort_unstable_by_key(|(name, key)| (numeric.then(|| name.parse::<i128>().ok()), *key));
    let mut table = vec![0; names.len()];
    (0..).zip(&names).for_each(|(vertex, &(_, key))| table[key as usize] = vertex);
    (Ids::Names(names.into_iter().map(|(name, _)| name).collect()), table)
}
