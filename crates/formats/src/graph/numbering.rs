//! Turns ids into vertices. Nothing is hashed until an id is not a 32-bit number.

use ptx_launch::unstable::parallel::*;
use pulp::Arch;

use super::ids::{Ids, plain_number};
use super::names::{Interner, Names};
use super::{Edges, VertexIds};
use crate::Error;
use crate::error::Result;
use crate::limits::{append, check_memory};

/// The edges or ids that are handled at a time: enough for a thread, and too few for a copy to matter.
const TOGETHER: usize = 1 << 15;

/// The ids in one piece of a file.
#[derive(Default)]
pub(super) struct Piece {
    /// Numbers, or if there are `names`, positions among those.
    ends: Vec<(u32, u32)>,
    /// Vertices that were named by themselves.
    loose: Vec<u32>,
    /// The ids as they came, with repeats.
    names: Option<Names>,
}

impl Piece {
    pub fn of_numbers(ends: Vec<(u32, u32)>) -> Self {
        Self { ends, ..Self::default() }
    }

    pub fn push_edge(&mut self, ids: [&str; 2]) {
        // Files are often grouped by source, and a name that is not repeated is not looked up again.
        let source = self.names.as_ref().zip(self.ends.last());
        let [from, to] = match source.filter(|(names, last)| names.get(last.0 as usize) == ids[0]) {
            Some((_, &(from, _))) => [from, self.keys([ids[1]])[0]],
            None => self.keys(ids),
        };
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
        let names = match &mut self.names {
            Some(names) => names,
            None => self.spelled_out(),
        };
        let first = names.len();
        ids.iter().for_each(|id| names.push(id));
        std::array::from_fn(|i| (first + i) as u32)
    }

    fn all_keys(&mut self) -> impl Iterator<Item = &mut u32> {
        self.ends.iter_mut().flat_map(|(from, to)| [from, to]).chain(&mut self.loose)
    }

    fn spelled_out(&mut self) -> &mut Names {
        let names = self.names.take().unwrap_or_else(|| {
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
        let keys = interner.intern_all(names)?;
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
        for ends in self.ends.chunks_mut(TOGETHER) {
            let mut piece = Piece::of_numbers(ends.to_vec());
            piece.intern(interner)?;
            ends.copy_from_slice(&piece.ends);
        }
        Piece { loose: std::mem::take(&mut self.loose), ..Piece::default() }.intern(interner)
    }

    pub fn add_vertices(&mut self, ids: &[String]) -> Result<()> {
        let mut piece = Piece::default();
        ids.iter().for_each(|id| piece.push_vertex(id));
        self.append(piece)
    }

    /// The edges as vertices, still without weights.
    pub fn finish(mut self, extra_vertices: &[String]) -> Result<Edges> {
        self.add_vertices(extra_vertices)?;
        let highest = self.ends.par_chunks(TOGETHER).map(highest_end).max();
        let highest = highest.max(self.loose.iter().copied().max());
        let highest =
            highest.ok_or_else(|| Error::Invalid("the file has no edges".into()))? as usize;
        let mentions = 2 * self.ends.len() + self.loose.len();
        // At most this many ids, each with a sorted copy and a place in a table.
        check_memory(mentions.min(highest + 1) * 16, "numbering the vertices")?;
        let ids = match self.interner.take().map(|interner| interner.names) {
            Some(names) => self.order_names(names),
            // A bitmap is far quicker than a search, and affordable while the numbers are dense.
            None if highest < 8 * mentions => self.order_dense(highest),
            None => self.order_scattered(),
        };
        let notes =
            if let Ids::Names(names) = &ids { Vec::from_iter(names.doubts()) } else { Vec::new() };
        Ok(Edges { notes, ..Edges::new(VertexIds(ids), self.ends, None) })
    }

    fn renumber(&mut self, vertex: impl Fn(u32) -> u32 + Sync) {
        self.ends.par_chunks_mut(TOGETHER).for_each(|ends| {
            // Older processors have no instruction that counts bits.
            Arch::new().dispatch(
                #[inline(always)]
                || {
                    for (from, to) in ends {
                        (*from, *to) = (vertex(*from), vertex(*to));
                    }
                },
            )
        });
    }

    /// A bit for each number up to `highest`, which says whether it is an id.
    fn bitmap(&self, highest: usize) -> Vec<u32> {
        let blank = || vec![0; highest / 32 + 1];
        let mark = |words: &mut [u32], key: u32| {
            let (word, bit) = (&mut words[key as usize / 32], 1 << (key % 32));
            // Writing every time would make each id wait for its neighbour in the word.
            if *word & bit == 0 {
                *word |= bit;
            }
        };
        let of_stretch = |ends: &[(u32, u32)]| {
            let mut words = blank();
            for &(from, to) in ends {
                mark(&mut words, from);
                mark(&mut words, to);
            }
            words
        };
        let join = |mut words: Vec<u32>, more: Vec<u32>| {
            words.iter_mut().zip(more).for_each(|(word, more)| *word |= more);
            words
        };
        // Each stretch has a bitmap of its own, and these must not outweigh the edges.
        let stretch = self.ends.len().div_ceil(rayon::current_num_threads()).max(highest / 16);
        let bitmaps = self.ends.par_chunks(stretch.max(TOGETHER)).map(of_stretch);
        let mut words = bitmaps.reduce_with(join).unwrap_or_else(blank);
        self.loose.iter().for_each(|&key| mark(&mut words, key));
        words
    }

    /// A bit for each number stays in the cache, where a table of vertices would not.
    fn order_dense(&mut self, highest: usize) -> Ids {
        let words = self.bitmap(highest);
        let count = words.iter().map(|word| word.count_ones() as usize).sum();
        let has = |key: &usize| words[key / 32] >> (key % 32) & 1 == 1;
        let first = (0..highest).find(has).unwrap_or(highest);
        if first + count > highest {
            if first > 0 {
                self.renumber(|key| key - first as u32);
            }
            return Ids::Consecutive { first: first as u64, count };
        }

        let (mut numbers, mut ranks) = (Vec::with_capacity(count), Vec::with_capacity(words.len()));
        for (start, mut word) in (0..).step_by(32).zip(words) {
            ranks.push((word, numbers.len() as u32));
            while word != 0 {
                numbers.push(start + u64::from(word.trailing_zeros()));
                word &= word - 1;
            }
        }
        let ranks = &ranks[..];
        self.renumber(move |key| {
            let (word, before) = ranks[key as usize / 32];
            before + (word & ((1 << (key % 32)) - 1)).count_ones()
        });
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
            return Ids::Numbers(
                self.sort_by(numbers.into_iter()).iter().map(|&(number, _)| number).collect(),
            );
        }
        if names.iter().any(|name| name.parse::<i128>().is_err()) {
            return Ids::Names(names);
        }
        let order = self.sort_by(names.iter().flat_map(str::parse::<i128>));
        let mut sorted = Names::default();
        order.iter().for_each(|&(_, key)| sorted.push(names.get(key as usize)));
        Ids::Names(sorted)
    }

    /// Renumbers the keys by their values, and gives both in that order.
    fn sort_by<V: Ord + Send>(&mut self, values: impl Iterator<Item = V>) -> Vec<(V, u32)> {
        let mut order: Vec<(V, u32)> = values.zip(0..).collect();
        order.par_sort_unstable();
        let mut table = vec![0; order.len()];
        (0..).zip(&order).for_each(|(vertex, &(_, key))| table[key as usize] = vertex);
        self.renumber(|key| table[key as usize]);
        order
    }
}

fn highest_end(ends: &[(u32, u32)]) -> u32 {
    Arch::new().dispatch(
        #[inline(always)]
        || ends.iter().fold(0, |most, &(from, to)| from.max(to).max(most)),
    )
}

fn distinct(mut keys: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut numbers = Vec::new();
    loop {
        let known = numbers.len();
        numbers.extend(keys.by_ref().take(known.max(TOGETHER)));
        if numbers.len() == known {
            return numbers;
        }
        numbers.par_sort_unstable();
        numbers.dedup();
    }
}
