//! The sets of a search on the CPU. Their methods are inlined to use the chosen instruction set.

use std::mem::take;

use pulp::Simd;

use crate::bitmap::set_bits;

pub(super) const WORDS: usize = 8;

/// A set of a batch's sources.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Bits(pub [u64; WORDS]);

impl Bits {
    pub fn only(bit: usize) -> Self {
        let mut bits = Self::default();
        bits.0[bit / 64] = 1 << (bit % 64);
        bits
    }

    #[inline(always)]
    pub fn include<S: Simd>(&mut self, simd: S, other: &Self) {
        let (own, other) = (S::as_mut_simd_u64s(&mut self.0).0, S::as_simd_u64s(&other.0).0);
        for (own, other) in own.iter_mut().zip(other) {
            *own = simd.or_u64s(*own, *other);
        }
    }

    #[inline(always)]
    pub fn count(&self) -> u32 {
        let mut count = 0;
        for word in &self.0 {
            count += word.count_ones();
        }
        count
    }
}

/// A list of distinct vertices, which grows without a branch to mispredict.
pub(super) struct List<'a> {
    /// One more than there are vertices.
    pub slots: &'a mut [u32],
    pub len: usize,
}

impl List<'_> {
    #[inline(always)]
    pub fn push_if(&mut self, wanted: bool, vertex: u32) {
        self.slots[self.len] = vertex;
        self.len += usize::from(wanted);
    }

    #[inline(always)]
    pub fn drain(&mut self) -> &mut [u32] {
        &mut self.slots[..take(&mut self.len)]
    }
}

/// A bitmap of vertices, which lists them in order without scanning its empty words.
pub(super) struct Marks<'a> {
    pub words: &'a mut [u64],
    pub used_words: List<'a>,
}

impl Marks<'_> {
    #[inline(always)]
    pub fn insert(&mut self, vertex: u32) {
        let word = &mut self.words[vertex as usize / 64];
        self.used_words.push_if(*word == 0, vertex / 64);
        *word |= 1 << (vertex % 64);
    }

    #[inline(always)]
    pub fn move_to(&mut self, list: &mut List) {
        let used = self.used_words.drain();
        used.sort_unstable();
        for &mut word in used {
            for bit in set_bits(take(&mut self.words[word as usize])) {
                list.push_if(true, 64 * word + bit as u32);
            }
        }
    }
}
