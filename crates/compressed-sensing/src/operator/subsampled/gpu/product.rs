//! The launches of each stage.

use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::cosine_kernels::CosineLines;
use super::long_cosines::MergeCosines;
use super::pairing::{Pairing, Reorder, Rotate};
use super::signs::SignsView;
use super::stages::{Stage, Workspace};
use crate::error::Result;
use crate::fourier::{Axis, Table};
use crate::operator::Direction;

/// What the launches of one product have in common.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub gpu: &'a Gpu,
    pub signals: u32,
    pub direction: Direction,
}

impl Product<'_> {
    /// Runs a stage, or its adjoint. The signs are those of its side that is nearer the signal.
    ///
    /// # Safety
    /// The workspace must be the stage's own, for these signals. For each signal, the buffers must
    /// hold a real array, except for a complex one on the far side of a Fourier stage.
    pub unsafe fn run<T: Real>(
        self,
        (stage, workspace): (&Stage<T>, &mut Option<Workspace<T>>),
        signs: SignsView<'_>,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let forward = self.direction == Direction::Forward;
        // SAFETY: each launch goes between the caller's arrays and the workspace's paired ones,
        // with the tables that were made for its axis.
        unsafe {
            match (stage, workspace) {
                (&Stage::Cosines { axis, columns, ref tile, ref rotations }, _) => {
                    let kernel = CosineLines {
                        input,
                        output,
                        tile: tile.view(),
                        lines: axis.lines * columns,
                        stride: axis.stride,
                        columns,
                        rotations: rotations.view(),
                        signs,
                        adjoint: u32::from(!forward),
                    };
                    Ok(self.gpu.launch(tile.grid(self.signals), kernel)?)
                }
                (&Stage::Merge { axis, columns, ref tile }, _) => {
                    let kernel = MergeCosines {
                        input,
                        output,
                        tile: tile.view(),
                        rows: axis.len / columns,
                        lines: axis.lines,
                        stride: axis.stride,
                        scale: T::of(f64::from(columns).sqrt().recip()),
                        adjoint: u32::from(!forward),
                    };
                    Ok(self.gpu.launch(tile.grid(self.signals), kernel)?)
                }
                (&Stage::PairedCosines { axis, ref rotations, .. }, Some(room)) if forward => {
                    self.reorder(pairing(axis, input, &mut room.pairs, true), signs, true)?;
                    room.transform.run(Direction::Forward, &room.pairs, &mut room.transformed)?;
                    self.rotate(pairing(axis, &room.transformed, output, false), rotations)
                }
                (&Stage::PairedCosines { axis, ref rotations, .. }, Some(room)) => {
                    self.rotate(pairing(axis, input, &mut room.pairs, true), rotations)?;
                    room.transform.run(Direction::Forward, &room.pairs, &mut room.transformed)?;
                    self.reorder(pairing(axis, &room.transformed, output, false), signs, true)
                }
                (&Stage::Fourier { whole, .. }, Some(room)) if forward => {
                    self.reorder(pairing(whole, input, &mut room.pairs, true), signs, false)?;
                    room.transform.run(Direction::Forward, &room.pairs, output)
                }
                (&Stage::Fourier { whole, .. }, Some(room)) => {
                    room.transform.run(Direction::Adjoint, input, &mut room.pairs)?;
                    self.reorder(pairing(whole, &room.pairs, output, false), signs, false)
                }
                (_, None) => unreachable!("a stage with a complex transform has a workspace"),
            }
        }
    }

    /// # Safety
    /// The pairing's buffers must hold its lines for each signal, and the signs cover the real ones.
    unsafe fn reorder<T: Real>(
        self,
        pairing: Pairing<'_, T>,
        signs: SignsView<'_>,
        for_cosines: bool,
    ) -> Result<()> {
        let points = pairing.lines.div_ceil(2) * pairing.len;
        let blocks = self.gpu.blocks::<Reorder<T>>(Grid::strided(points as usize));
        let kernel = Reorder { pairing, signs, for_cosines: u32::from(for_cosines) };
        // SAFETY: the caller's promise.
        Ok(unsafe { self.gpu.launch(Grid::blocks(blocks, self.signals), kernel) }?)
    }

    /// # Safety
    /// The pairing's buffers must hold its lines for each signal, and the rotations be theirs.
    unsafe fn rotate<T: Real>(self, pairing: Pairing<'_, T>, rotations: &Table<T>) -> Result<()> {
        let points = pairing.lines.div_ceil(2) * (pairing.len / 2 + 1);
        let blocks = self.gpu.blocks::<Rotate<T>>(Grid::strided(points as usize));
        let kernel = Rotate { pairing, rotations: rotations.view() };
        // SAFETY: the caller's promise.
        Ok(unsafe { self.gpu.launch(Grid::blocks(blocks, self.signals), kernel) }?)
    }
}

fn pairing<'a, T: Real>(
    Axis { lines, len, stride }: Axis,
    input: &'a Buffer<T>,
    output: &'a mut Buffer<T>,
    to_complex: bool,
) -> Pairing<'a, T> {
    Pairing { input, output, len, lines, stride, to_complex: u32::from(to_complex) }
}
