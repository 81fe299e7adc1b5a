//! A = PFS on a GPU, for all the coils of a group of slices at once.

use std::sync::Arc;

use bytemuck::cast_slice;
use ptx_launch::unstable::upload_with;
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::coil_kernels::{
    Begin, Descend, FilterColumns, Mask, Misfit, Scanner, Spread, SpreadRows,
};
use super::{Pictures, sums_by_slice};
use crate::error::Result;
use crate::fourier::{Axis, Plan, TilePlan, Transform};
use crate::mri::sense::{Problem, Slice};
use crate::operator::Direction;
use crate::vector::pieces_of_lines;

struct Uploads<T> {
    samples: Buffer<T>,
    maps: Buffer<T>,
    masks: Buffer<T>,
    coils: u32,
    pixels: u32,
}

impl<T: Real> Uploads<T> {
    fn scanner(&self) -> Scanner<'_, T> {
        Scanner { maps: &self.maps, masks: &self.masks, coils: self.coils, pixels: self.pixels }
    }
}

/// For a slice whose rows and columns each fit in a tile.
struct Tiles<T> {
    rows: TilePlan<T>,
    columns: TilePlan<T>,
    along_rows: Transform<T>,
}

pub(super) struct Coils<T> {
    gpu: Gpu,
    uploads: Uploads<T>,
    slices: u32,
    whole: Transform<T>,
    tiles: Option<Tiles<T>>,
    /// A picture, and a spectrum, for each coil.
    coil_pictures: Buffer<T>,
    spectra: Buffer<T>,
}

impl<T: Real> Coils<T> {
    pub fn new(gpu: &Gpu, problem: &Problem<'_, T>, slices: &[Slice<T>]) -> Result<Self> {
        let upload = |array: fn(&Slice<T>) -> &[T]| {
            let len = array(&slices[0]).len();
            upload_with(gpu, len * slices.len(), |start, piece: &mut [T]| {
                for (slice, first, part) in pieces_of_lines(start, piece, len) {
                    part.copy_from_slice(&array(&slices[slice])[first..][..part.len()]);
                }
            })
        };
        let lengths = [problem.shape.rows, problem.shape.columns];
        let ([height, width], coils) = (lengths.map(|len| len as u32), problem.coils as u32);
        let uploads = Uploads {
            samples: upload(|slice| cast_slice(&slice.samples))?,
            maps: upload(|slice| cast_slice(&slice.maps))?,
            masks: upload(|slice| &slice.mask)?,
            coils,
            pixels: height * width,
        };
        let (slices, axes) = (slices.len() as u32, Axis::all_of(&lengths));
        let transform = |axes| Transform::new(gpu, Arc::new(Plan::new(gpu, axes)?), slices * coils);
        let tiles = || -> Result<_> {
            Ok(Tiles {
                rows: TilePlan::new(gpu, width, height, false)?,
                columns: TilePlan::new(gpu, height, width, true)?,
                along_rows: transform(&axes[..1])?,
            })
        };
        Ok(Self {
            whole: transform(&axes)?,
            tiles: [height, width].into_iter().all(TilePlan::<T>::takes).then(tiles).transpose()?,
            coil_pictures: gpu.allocate(uploads.maps.len())?,
            spectra: gpu.allocate(uploads.maps.len())?,
            gpu: gpu.clone(),
            uploads,
            slices,
        })
    }

    /// The blocks along x, which are as many whatever the size of the group.
    fn blocks(&self) -> u32 {
        self.gpu.blocks::<Spread<T>>(Grid::strided(self.uploads.pixels as usize))
    }

    pub fn begin(&mut self, least_gain: T) -> Result<Pictures<T>> {
        let pixels = self.uploads.pixels as usize * self.slices as usize;
        let mut begun = Pictures {
            targets: self.gpu.allocate(2 * pixels)?,
            gains: self.gpu.allocate(pixels)?,
            means: self.gpu.allocate(2 * pixels)?,
        };
        self.whole.run(Direction::Adjoint, &self.uploads.samples, &mut self.coil_pictures)?;
        let begin = Begin {
            scanner: self.uploads.scanner(),
            coil_pictures: &self.coil_pictures,
            least_gain,
            targets: &mut begun.targets,
            gains: &mut begun.gains,
            pictures: &mut begun.means,
        };
        // SAFETY: each buffer was made for these slices.
        unsafe { self.gpu.launch(Grid::blocks(self.blocks(), self.slices), begin) }?;
        Ok(begun)
    }

    /// Moves each x to x + step · (target − AᴴAx).
    ///
    /// # Safety
    /// Both buffers must hold a picture for each slice.
    pub unsafe fn descend(
        &mut self,
        x: &mut Buffer<T>,
        targets: &Buffer<T>,
        step: T,
    ) -> Result<()> {
        let (blocks, signals) = (self.blocks(), self.slices * self.uploads.coils);
        // SAFETY: the caller vouches for the pictures, and all else was made for these slices.
        unsafe {
            if let Some(Tiles { rows, columns, along_rows }) = &mut self.tiles {
                let (scanner, tile) = (self.uploads.scanner(), rows.view());
                let spread = SpreadRows { scanner, tile, pictures: x, output: &mut self.spectra };
                self.gpu.launch(rows.grid(signals), spread)?;
                let (scanner, tile) = (self.uploads.scanner(), columns.view());
                let filter = FilterColumns { scanner, tile, values: &mut self.spectra };
                self.gpu.launch(columns.grid(signals), filter)?;
                along_rows.run(Direction::Adjoint, &self.spectra, &mut self.coil_pictures)?;
            } else {
                self.find_spectra(x)?;
                let mask = Mask { scanner: self.uploads.scanner(), spectra: &mut self.spectra };
                self.gpu.launch(Grid::blocks(blocks, signals), mask)?;
                self.whole.run(Direction::Adjoint, &self.spectra, &mut self.coil_pictures)?;
            }
            let (scanner, coil_pictures) = (self.uploads.scanner(), &self.coil_pictures);
            let descend = Descend { scanner, coil_pictures, targets, step, pictures: x };
            Ok(self.gpu.launch(Grid::blocks(blocks, self.slices), descend)?)
        }
    }

    /// ‖Ax − y‖² for each slice.
    ///
    /// # Safety
    /// `x` must hold a picture for each slice.
    pub unsafe fn misfits(&mut self, x: &Buffer<T>) -> Result<Vec<f64>> {
        let (blocks, signals) = (self.blocks(), self.slices * self.uploads.coils);
        let mut parts = self.gpu.allocate(blocks as usize * signals as usize)?;
        // SAFETY: the caller vouches for the pictures, and there is a part for each block.
        unsafe {
            self.find_spectra(x)?;
            let (scanner, samples) = (self.uploads.scanner(), &self.uploads.samples);
            let misfit = Misfit { scanner, spectra: &self.spectra, samples, parts: &mut parts };
            self.gpu.launch(Grid::blocks(blocks, signals), misfit)?;
        }
        Ok(sums_by_slice(&parts.download()?, self.slices as usize))
    }

    /// # Safety
    /// `x` must hold a picture for each slice.
    unsafe fn find_spectra(&mut self, x: &Buffer<T>) -> Result<()> {
        let grid = Grid::blocks(self.blocks(), self.slices * self.uploads.coils);
        let scanner = self.uploads.scanner();
        let spread = Spread { scanner, pictures: x, output: &mut self.coil_pictures };
        // SAFETY: the caller vouches for the pictures.
        unsafe { self.gpu.launch(grid, spread) }?;
        self.whole.run(Direction::Forward, &self.coil_pictures, &mut self.spectra)
    }
}
