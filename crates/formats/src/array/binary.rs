//! Values that lie one after another in a file, by rows or by columns.

use std::io::Read;

use crate::Error;
use crate::error::{Result, unreadable};
use crate::limits::{check_memory, grow};

pub(super) const CHUNK_BYTES: usize = 1 << 16;
/// So many values and their copies fit in the nearest cache.
const BLOCK_VALUES: usize = 2048;

/// The rest of a file, which must be exactly an array of this shape, in row-major order.
pub(super) fn read<const N: usize, T: Copy>(
    reader: &mut dyn Read,
    shape: &[usize],
    by_column: bool,
    convert: impl Fn([u8; N]) -> T,
) -> Result<Vec<T>> {
    let count = shape.iter().copied().fold(1, usize::saturating_mul);
    let is_reordered = by_column && shape.iter().filter(|&&len| len > 1).count() > 1;
    let held = count.saturating_mul(size_of::<T>() << usize::from(is_reordered));
    check_memory(held, format_args!("an array of shape {shape:?}"))?;

    let (mut values, mut chunk, mut found, needed) = (Vec::new(), Vec::new(), 0, count * N);
    while found <= needed {
        chunk.clear();
        found += reader.take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map_err(unreadable)?;
        let (whole, _) = chunk.as_chunks::<N>();
        grow(&mut values, whole.len())?;
        values.extend(whole.iter().map(|&bytes| convert(bytes)));
        if chunk.len() < CHUNK_BYTES {
            break;
        }
    }
    if found != needed {
        let found = if found < needed { found.to_string() } else { "more".to_owned() };
        return Err(Error::Invalid(format!(
            "an array of shape {shape:?} needs {needed} bytes, but the file has {found}"
        )));
    }
    if !is_reordered {
        return Ok(values);
    }
    let stored_shape: Vec<usize> = shape.iter().rev().copied().collect();
    Ok(transposed(&values, &stored_shape, |value| value))
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    source_stride: usize,
    target_stride: usize,
}

/// Row-major values with the order of their axes reversed, which is also column-major order.
pub(super) fn transposed<S: Copy, T: Copy>(
    source: &[S],
    shape: &[usize],
    convert: impl Fn(S) -> T,
) -> Vec<T> {
    let Some(&first) = source.first() else { return Vec::new() };
    let (mut axes, mut target_stride) = (Vec::new(), 1);
    for &len in shape.iter().filter(|&&len| len > 1) {
        axes.push(Axis { len, source_stride: source.len() / target_stride / len, target_stride });
        target_stride *= len;
    }
    let mut target = vec![convert(first); source.len()];
    for_each_line(&mut axes, [0, 0], &mut |[from, to], axis| {
        for (i, value) in target[to..][..axis.len].iter_mut().enumerate() {
            *value = convert(source[from + i * axis.source_stride]);
        }
    });
    target
}

/// Visits the lines along the first axis, with their starts in the source and the target. Halving
/// the longest axis gives blocks that use whole cache lines of both, whatever the shape.
fn for_each_line(axes: &mut [Axis], starts: [usize; 2], visit: &mut dyn FnMut([usize; 2], Axis)) {
    let moved = |axis: Axis, steps: usize| {
        [starts[0] + steps * axis.source_stride, starts[1] + steps * axis.target_stride]
    };
    let Some(longest) = (0..axes.len()).max_by_key(|&index| axes[index].len) else { return };
    if axes.iter().map(|axis| axis.len).product::<usize>() > BLOCK_VALUES {
        let whole = axes[longest];
        for (start, end) in [(0, whole.len / 2), (whole.len / 2, whole.len)] {
            axes[longest].len = end - start;
            for_each_line(axes, moved(whole, start), visit);
        }
        axes[longest] = whole;
        return;
    }
    match axes {
        [] => {}
        [line] => visit(starts, *line),
        [line, outer] => (0..outer.len).for_each(|i| visit(moved(*outer, i), *line)),
        [inner @ .., outer] => {
            (0..outer.len).for_each(|i| for_each_line(inner, moved(*outer, i), visit));
        }
    }
}
