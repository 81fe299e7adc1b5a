//! Turns ids into vertices. Nothing is hashed until an id is not a 32-bit number.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::{Ids, plain_number};
use super::names::{Interner, Names};
use super::{Edges, VertexIds};
use crate::Error;
use crate::error::Result;
use crate::limits::{append, check_memory};

/// Sorting this many ids at least at a time keeps a copy of them all from ever being made.
const SORTED_TOGETHER: usize = 1 << 16;
/// The edges whose numbers are spelled out at a time, when a name turns up after them.
const SPELLED_TOGETHER: usize = 1 << 14;

/// The ids in one piece of a file.
#[derive(Default)]
pub(super) struct Piece {
    /// Numbers, or if there are `names`, positions among those.
    ends: Vec<(u32, u32)>,
    /// Vertices that were named by themselves.
    loose: Vec<u32>,
    /// Every id as it came, repeats included.
    names: Option<Names>,
}

impl Piece {
    pub fn of_numbers(ends: Vec<(u32, u32)>) -> Self {
        Self { ends, ..Self::default() }
    }

    pub fn push_edge(&mut self, ids: [&str; 2]) {
        let [from, to] = self.keys(ids);
        self.ends.push((from, to));
    }

    pub fn push_vertex(&mut self, id: &str) {
        let [key] = self.keys([id]);
        self.loose.push(key);
    }

    fn keys<const N: usize>(&mut self, ids: [&str; N]) -> [u32; N] {
        if self.names.is_none() {
            let numbers = ids.map(|id| u32::try_from(plain_number(id)?).ok());
            if numbers.iter().all(Option::is_some) {
                return numbers.map(Option::unwrap_or_default);
            }
        }
        let names = self.spelled_out();
        ids.map(|id| {
            names.push(id);
            names.len() as u32 - 1
        })
    }

    fn all_keys(&mut self) -> impl Iterator<Item = &mut u32> {
        self.ends.iter_mut().flat_map(|(from, to)| [from, to]).chain(&mut self.loose)
    }

    fn spelled_out(&mut self) -> &mut Names {
        let mut names = self.names.take();
        let names = names.take().unwrap_or_else(|| {
            let mut names = Names::default();
            for key in self.all_keys() {
                names.push(&key.to_string());
                *key = names.len() as u32 - 1;
            }
            names
        });
        self.names.insert(names)
    }

    /// Makes each key its id's place in the whole file's order of first appearance.
    fn intern(&mut self, interner: &mut Interner) -> Result<()> {
        let names = self.spelled_out();
        interner.reserve(names)?;
        let keys: Vec<u32> = names.iter().map(|name| interner.intern(name)).collect();
        self.all_keys().for_each(|key| *key = keys[*key as usize]);
        Ok(())
    }
}

/// Gathers the pieces. A key is the id itself, or once there is an interner, its place in that.
#[derive(Default)]
pub(super) struct Numberer {
    ends: Vec<(u32, u32)>,
    loose: Vec<u32>,
    interner: Option<Interner>,
}

impl Numberer {
    pub fn append(&mut self, mut piece: Piece) -> Result<()> {
        if piece.names.is_some() && self.interner.is_none() {
            self.intern_earlier_numbers()?;
        }
        if let Some(interner) = &mut self.interner {
            piece.intern(interner)?;
        }
        append(&mut self.ends, &piece.ends)?;
        append(&mut self.loose, &piece.loose)
    }

    fn intern_earlier_numbers(&mut self) -> Result<()> {
        let interner = self.interner.insert(Interner::default());
        for ends in self.ends.chunks_mut(SPELLED_TOGETHER) {
            let mut piece = Piece::of_numbers(ends.to_vec());
            piece.intern(interner)?;
            ends.copy_from_slice(&piece.ends);
        }
        Piece { loose: std::mem::take(&mut self.loose), ..Piece::default() }.intern(interner)
    }

    /// The edges as vertices, still without weights.
    pub fn finish(mut self, extra_vertices: &[String]) -> Result<Edges> {
        let mut extra = Piece::default();
        extra_vertices.iter().for_each(|id| extra.push_vertex(id));
        self.append(extra)?;
        let highest = self.ends.par_iter().map(|&(from, to)| from.max(to)).max();
        let highest = highest.max(self.loose.iter().copied().max());
        let highest =
            highest.ok_or_else(|| Error::Invalid("the file has no edges".into()))? as usize;
        let mentions = 2 * self.ends.len() + self.loose.len();
        // At most this many ids, each with a sorted copy and a place in a table.
        check_memory(mentions.min(highest + 1) * 16, "numbering the vertices")?;
        let ids = match self.interner.take().map(|interner| interner.names) {
            Some(names) => self.order_names(names),
            // A table is far quicker than a search, and affordable while the numbers are dense.
            None if highest < mentions => self.order_dense(highest),
            None => self.order_scattered(),
        };
        let notes =
            if let Ids::Names(names) = &ids { Vec::from_iter(names.doubts()) } else { Vec::new() };
        Ok(Edges { notes, ..Edges::new(VertexIds(ids), self.ends, None) })
    }

    fn renumber(&mut self, vertex: impl Fn(u32) -> u32 + Sync) {
        self.ends.par_iter_mut().for_each(|edge| *edge = (vertex(edge.0), vertex(edge.1)));
    }

    fn order_dense(&mut self, highest: usize) -> Ids {
        let table: Vec<AtomicU32> = (0..=highest).map(|_| AtomicU32::new(0)).collect();
        // Looking first keeps the threads from taking cache lines from each other.
        let mark = |key: u32| {
            if table[key as usize].load(Relaxed) == 0 {
                table[key as usize].store(1, Relaxed);
            }
        };
        self.ends.par_iter().for_each(|&(from, to)| [from, to].into_iter().for_each(mark));
        self.loose.iter().copied().for_each(mark);

        let mut table: Vec<u32> = table.into_iter().map(AtomicU32::into_inner).collect();
        let numbers: Vec<u64> =
            (0..).zip(&table).filter(|&(_, &mark)| mark == 1).map(|(key, _)| key).collect();
        let (first, count) = (numbers[0], numbers.len());
        if first as usize + count > highest {
            if first > 0 {
                self.renumber(|key| key - first as u32);
            }
            return Ids::Consecutive { first, count };
        }
        (0..).zip(&numbers).for_each(|(vertex, &key)| table[key as usize] = vertex);
        self.renumber(|key| table[key as usize]);
        Ids::Numbers(numbers)
    }

    fn order_scattered(&mut self) -> Ids {
        let ends = self.ends.iter().flat_map(|&(from, to)| [from, to]);
        let numbers = distinct(ends.chain(self.loose.iter().copied()));
        self.renumber(|key| numbers.partition_point(|&number| number < key) as u32);
        Ids::Numbers(numbers.into_iter().map(u64::from).collect())
    }

    /// Large, negative and zero-padded numbers were interned too, but go in ascending order.
    fn order_names(&mut self, names: Names) -> Ids {
        if let Some(numbers) = names.iter().map(plain_number).collect::<Option<Vec<u64>>>() {
            drop(names);
            let order = self.sort_by(numbers.len(), |key| numbers[key]);
            return Ids::Numbers(order.iter().map(|&key| numbers[key as usize]).collect());
        }
        if names.iter().any(|name| name.parse::<i128>().is_err()) {
            return Ids::Names(names);
        }
        let order = self.sort_by(names.len(), |key| names.get(key).parse::<i128>().ok());
        let mut sorted = Names::default();
        order.iter().for_each(|&key| sorted.push(names.get(key as usize)));
        Ids::Names(sorted)
    }

    /// Renumbers the keys by their values, and gives them in that order.
    fn sort_by<V: Ord + Send>(
        &mut self,
        count: usize,
        value: impl Fn(usize) -> V + Sync,
    ) -> Vec<u32> {
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.par_sort_unstable_by_key(|&key| (value(key as usize), key));
        let mut table = vec![0; count];
        (0..).zip(&order).for_each(|(vertex, &key)| table[key as usize] = vertex);
        self.renumber(|key| table[key as usize]);
        order
    }
}

fn distinct(mut keys: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut numbers = Vec::new();
    loop {
        let known = numbers.len();
        numbers.extend(keys.by_ref().take(known.max(SORTED_TOGETHER)));
        if numbers.len() == known {
            return numbers;
        }
        numbers.par_sort_unstable();
        numbers.dedup();
    }
}
