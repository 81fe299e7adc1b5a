//! How large a file may be, and whether what it claims fits in memory.

use std::fmt::Display;

use ptx_launch::unstable::prefer_huge_pages;
pub(crate) use ptx_launch::unstable::zeros;

use crate::Error;
use crate::error::Result;

/// The bytes in a line of text, or in one of XML's tags.
pub(crate) const LONGEST_LINE: usize = 64 << 20;
/// A gzipped file may unpack to this many bytes, or to [`MOST_EXPANSION`] times its size. Real
/// tables shrink to a tenth or so.
pub(crate) const ALWAYS_UNPACKED: u64 = 256 << 20;
pub(crate) const MOST_EXPANSION: u64 = 250;
/// The bytes in a file that is held in memory: a picture or an archive.
pub(crate) const LARGEST_HELD: usize = u32::MAX as usize;

/// How deep the elements of XML and the lists of GML may lie within each other.
const DEEPEST_NESTING: usize = 256;

/// The attributes that GraphML or GEXF may declare, of vertices or of edges.
const MOST_ATTRIBUTES: usize = 1 << 16;

/// As many as `graphalg::Graph` holds.
pub(crate) const MOST_VERTICES: usize = i32::MAX as usize;
const MOST_EDGES: usize = u32::MAX as usize;
/// A vertex's offset, and the working arrays and results of the hungriest jobs: triangles take 74.
const BYTES_A_VERTEX: usize = 80;
/// An edge as it was read, and one arc.
const BYTES_AN_EDGE: usize = 12;

/// Less than this is not worth asking the system about.
const SURELY_FITS: usize = 1 << 24;

/// A list of this many bytes or more grows by whole steps of address space, which cost nothing until
/// they are written. A mapping of such a size keeps its huge pages when it moves.
const LEAST_STEPPED: usize = 1 << 20;
const GROWTH_STEP: usize = 32 << 20;
/// Room for what the allocator keeps in the same mapping.
const ALLOCATOR_BYTES: usize = 64;

/// What Linux could hand out without swapping, within the limit of this process's container.
fn free_memory() -> Option<usize> {
    let read = |path| std::fs::read_to_string(path).ok();
    let info = read("/proc/meminfo")?;
    let bytes = |key| {
        let line = info.lines().find_map(|line| line.strip_prefix(key))?;
        line.trim().strip_suffix(" kB")?.parse::<usize>().ok()?.checked_mul(1024)
    };
    let container = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .into_iter()
        .find_map(|path| read(path)?.trim().parse().ok());
    let free = bytes("MemAvailable:")?.saturating_add(bytes("SwapFree:")?);
    Some(free.min(container.unwrap_or(usize::MAX)))
}

fn too_large(bytes: usize, what: impl Display) -> Error {
    let gigabytes = bytes as f64 / 1e9;
    Error::TooLarge(format!(
        "{what} would need {gigabytes:.1} GB, which is more memory than is free"
    ))
}

/// Address space that is never touched costs nothing, and asking for it finds any `ulimit`.
fn can_reserve(bytes: usize) -> bool {
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

/// Refuses what would end in an abort or in the kernel's out-of-memory killer.
pub(crate) fn check_memory(bytes: usize, what: impl Display) -> Result<()> {
    match bytes < SURELY_FITS
        || (free_memory().is_none_or(|free| bytes <= free) && can_reserve(bytes))
    {
        true => Ok(()),
        false => Err(too_large(bytes, what)),
    }
}

/// Makes room for `more` values, where `Vec` would abort the program if there were none.
pub(crate) fn grow<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    const WHAT: &str = "the rest of the file";
    const SPARE_STEPS: usize = 8;
    if values.capacity() - values.len() >= more {
        return Ok(());
    }
    let more = more.max(values.len() / 2);
    check_memory(more * size_of::<T>(), WHAT)?;
    let bytes = (values.len() + more) * size_of::<T>();
    let ample = (bytes.next_multiple_of(GROWTH_STEP) - ALLOCATOR_BYTES) / size_of::<T>();
    let ample = ample.saturating_sub(values.len()).max(more);
    // Under a `ulimit`, a whole step could leave too little for what is allocated next.
    let has_spare_room = || can_reserve(bytes + SPARE_STEPS * GROWTH_STEP);
    if bytes < LEAST_STEPPED || !has_spare_room() || values.try_reserve_exact(ample).is_err() {
        values.try_reserve_exact(more).map_err(|_| too_large(bytes, WHAT))?;
    }
    prefer_huge_pages(values);
    Ok(())
}

pub(crate) fn append<T: Copy>(values: &mut Vec<T>, more: &[T]) -> Result<()> {
    grow(values, more.len()).map(|()| values.extend_from_slice(more))
}

pub(crate) fn append_text(text: &mut String, more: &str) -> Result<()> {
    if text.capacity() - text.len() < more.len() {
        let room = more.len().max(text.len() / 2);
        check_memory(text.len() + room, "the rest of the file")?;
        text.reserve_exact(room);
    }
    text.push_str(more);
    Ok(())
}

pub(crate) fn check_nesting(depth: usize, line: usize) -> Result<()> {
    match depth <= DEEPEST_NESTING {
        true => Ok(()),
        false => Err(Error::TooLarge(format!(
            "line {line}: the nesting is deeper than the limit of {DEEPEST_NESTING} levels"
        ))),
    }
}

pub(crate) fn check_attributes(count: usize, line: usize) -> Result<()> {
    match count <= MOST_ATTRIBUTES {
        true => Ok(()),
        false => Err(Error::TooLarge(format!(
            "line {line}: there are more attributes than the limit of {MOST_ATTRIBUTES}"
        ))),
    }
}

/// Refuses a graph by the size that its header claims, before any of it is read.
pub(crate) fn check_graph(vertices: usize, edges: usize) -> Result<()> {
    for (count, limit, what) in
        [(vertices, MOST_VERTICES, "vertices"), (edges, MOST_EDGES, "edges")]
    {
        if count > limit {
            return Err(Error::TooLarge(format!("{count} {what} exceed the limit of {limit}")));
        }
    }
    let bytes =
        vertices.saturating_mul(BYTES_A_VERTEX).saturating_add(edges.saturating_mul(BYTES_AN_EDGE));
    check_memory(bytes, format_args!("{vertices} vertices and {edges} edges"))
}
