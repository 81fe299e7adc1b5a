//! The neighbours that a directed graph's own rows lack. Finding just these is far quicker than
//! building the undirected graph.

use ptx_launch::unstable::parallel::*;

use crate::Graph;
use crate::error::Result;
use crate::graph::{Csr, Derived, Part, counts_to_starts};
use crate::memory::{check_room, zeros};

/// Row v lists the vertices that have an arc to v, and none from it.
pub(super) struct OneWay(pub Csr);

/// Moves the sources that stay to the front of the part, and gives each row's number of them.
fn drop_mutual(outgoing: &Csr, Part { rows, offsets, targets: sources, .. }: Part) -> Vec<u32> {
    let (mut is_target, mut kept) = (vec![false; outgoing.rows()], 0);
    let compact_row = |(vertex, bounds): (usize, &[u32])| {
        let (targets, kept_before) = (outgoing.row(vertex), kept);
        targets.iter().for_each(|&target| is_target[target as usize] = true);
        for arc in bounds[0] - offsets[0]..bounds[1] - offsets[0] {
            let source = sources[arc as usize];
            sources[kept] = source;
            kept += usize::from(!is_target[source as usize]);
        }
        targets.iter().for_each(|&target| is_target[target as usize] = false);
        (kept - kept_before) as u32
    };
    rows.zip(offsets.windows(2)).map(compact_row).collect()
}

impl Derived for OneWay {
    fn derive(graph: &Graph) -> Result<Self> {
        let (outgoing, count, arcs) = (&graph.outgoing, graph.vertex_count(), graph.edge_count());
        check_room::<u32>(arcs + 4 * count, format_args!("reversing {arcs} edges"))?;
        let reversed = || outgoing.arcs().map(|(from, to, _)| (to, from, 1.0));
        let mut rows = Csr::gather(zeros(count), false, reversed);
        let parts = rows.parts_mut(rayon::current_num_threads());
        let parts: Vec<_> =
            parts.map(|part| (part.offsets[0] as usize, drop_mutual(outgoing, part))).collect();

        let mut end = 0;
        rows.offsets.clear();
        for (start, degrees) in parts {
            let len = degrees.iter().sum::<u32>() as usize;
            rows.targets.copy_within(start..start + len, end);
            rows.offsets.extend(degrees);
            end += len;
        }
        rows.targets.truncate(end);
        rows.offsets.push(0);
        counts_to_starts(&mut rows.offsets);
        Ok(Self(rows))
    }
}
