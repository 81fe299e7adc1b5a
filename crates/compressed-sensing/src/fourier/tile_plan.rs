//! The size of a [`Tile`](super::Tile), and the tables that its passes read.

use ptx_launch::{Buffer, Gpu, Grid, Real, parameters};

use super::butterfly::UNROLLED_RADICES;
use super::complex::{Table, TableView, root};
use super::factors::{GREATEST_RADIX, radices};
use super::plan::Axis;
use crate::error::Result;

/// The threads of a block that holds a tile.
pub(super) const THREADS: u32 = 256;
/// The bits that a pass takes in the list of radices.
pub(super) const RADIX_BITS: u32 = GREATEST_RADIX.ilog2() + 1;
/// Six blocks with this much fit an H100's multiprocessor.
const TILE_BYTES: u32 = 32 << 10;
/// A butterfly of radix 8 for each thread. Larger tiles would only make fewer blocks.
const WANTED_POINTS: u32 = 8 * THREADS;
const SECTOR_BYTES: u32 = 32;

/// The complex points that a tile can hold.
pub(super) const fn capacity<T>() -> u32 {
    TILE_BYTES / (2 * size_of::<T>() as u32)
}

/// The complex points in a sector of global memory.
const fn points_in_a_sector<T>() -> u32 {
    SECTOR_BYTES / (2 * size_of::<T>() as u32)
}

pub(crate) struct TilePlan<T> {
    len: u32,
    /// The complex lines of a tile, a power of two, and of a signal.
    tile_lines: u32,
    lines: u32,
    radices: u64,
    slots: Buffer<u32>,
    twiddles: Table<T>,
}

parameters! {
    pub(crate) struct TileView<'a, T> {
        len: u32,
        /// The logarithm of the complex lines in a tile.
        line_bits: u32,
        /// [`RADIX_BITS`] for each pass, lowest first.
        radices: u64,
        /// Where each point must be put for the spectrum to come out in order. After those `len`
        /// entries come those for a line that is to have its even points first, and its odd points
        /// backwards after them: neighbouring threads then still read neighbouring entries.
        slots: &'a Buffer<u32>,
        /// The pass that merges transforms of d points turns point p of the j-th by entry
        /// j·d + p. After those `len` entries come the roots of each radix that is not unrolled.
        twiddles: TableView<'a, T>,
    }
}

impl<T: Real> TilePlan<T> {
    /// Strided lines must be side by side in a tile to use whole sectors.
    pub const LONGEST_STRIDED: u32 = capacity::<T>() / points_in_a_sector::<T>();
    /// The lines in a [`wide`](Self::wide) tile, and the longest of which so many fit.
    const WIDE_LINES: u32 = 4 * points_in_a_sector::<T>();
    pub const LONGEST_WIDE: u32 = capacity::<T>() / Self::WIDE_LINES;

    /// Whether an axis is best taken whole. Using half of each sector costs as much as a second
    /// launch.
    pub fn suits(axis: Axis) -> bool {
        Self::takes(axis.len) && (axis.stride == 1 || axis.len <= 2 * Self::LONGEST_STRIDED)
    }

    /// Whether lines of this length are short enough, and have small enough prime factors.
    pub fn takes(len: u32) -> bool {
        len <= capacity::<T>() && radices(len).is_some()
    }

    /// For `lines` complex lines, which are `strided` unless each lies in one piece. The length
    /// must be one that a tile [takes](Self::takes).
    pub fn new(gpu: &Gpu, len: u32, lines: u32, strided: bool) -> Result<Self> {
        Self::with_least_lines(gpu, len, lines, if strided { points_in_a_sector::<T>() } else { 1 })
    }

    /// For strided lines whose two parts lie apart, and need not start where a sector does.
    pub fn wide(gpu: &Gpu, len: u32, lines: u32) -> Result<Self> {
        Self::with_least_lines(gpu, len, lines, Self::WIDE_LINES)
    }

    fn with_least_lines(gpu: &Gpu, len: u32, lines: u32, least: u32) -> Result<Self> {
        assert!(Self::takes(len), "a tile cannot take lines of {len} points");
        let radices = radices(len).unwrap_or_default();
        let evens_first = (0..len).map(|i| if i % 2 == 0 { i / 2 } else { len - 1 - i / 2 });
        let points = (0..len).chain(evens_first);
        let slots: Vec<u32> = points.map(|point| reverse_digits(point, &radices)).collect();
        let packed =
            radices.iter().rfold(0, |later, &radix| later << RADIX_BITS | u64::from(radix));
        Ok(Self {
            len,
            tile_lines: lines_in_a_tile::<T>(len, lines, least),
            lines,
            radices: packed,
            slots: gpu.upload(&slots)?,
            twiddles: twiddles(gpu, &radices)?,
        })
    }

    /// A block for each tile of each signal.
    pub fn grid(&self, signals: u32) -> Grid {
        Grid::blocks(self.lines.div_ceil(self.tile_lines), signals)
    }

    pub fn view(&self) -> TileView<'_, T> {
        TileView {
            len: self.len,
            line_bits: self.tile_lines.ilog2(),
            radices: self.radices,
            slots: &self.slots,
            twiddles: self.twiddles.view(),
        }
    }
}

fn lines_in_a_tile<T>(len: u32, lines: u32, least: u32) -> u32 {
    let wanted = (WANTED_POINTS / len).max(least);
    // Each real line keeps enough threads to read a whole sector of it at once.
    let threads_for_a_line = 2 * len.next_power_of_two().min(2 * points_in_a_sector::<T>());
    let possible = (capacity::<T>() / len).min(THREADS / threads_for_a_line);
    1 << wanted.min(possible).min(lines.next_power_of_two()).ilog2()
}

/// The last pass merges the points that differ in their lowest digit, so that digit goes on top.
fn reverse_digits(mut point: u32, radices: &[u32]) -> u32 {
    let mut slot = 0;
    for radix in radices.iter().rev() {
        slot = slot * radix + point % radix;
        point /= radix;
    }
    slot
}

fn twiddles<T: Real>(gpu: &Gpu, radices: &[u32]) -> Result<Table<T>> {
    let mut entries = vec![root(0, 1)];
    for &radix in radices {
        let (done, merged) = (entries.len(), entries.len() * radix as usize);
        entries.extend((done..merged).map(|entry| root(entry / done * (entry % done), merged)));
    }
    for &radix in radices.iter().filter(|radix| !UNROLLED_RADICES.contains(radix)) {
        entries.extend((0..radix as usize).map(|power| root(power, radix as usize)));
    }
    Table::from_slice(gpu, &entries)
}
