//! Reads a scan, its maps or a reference, as a stack of complex pictures.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use compressed_sensing::complex::Complex;
use formats::Array;
use ptx_launch::Real;

use super::axes::{Axes, transposed};
use crate::complex_files::ArrayKind;
use crate::sensing::number::Number;
use crate::session::Session;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Scan,
    Maps,
    Reference,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Scan => "scan",
            Self::Maps => "maps",
            Self::Reference => "reference",
        }
    }

    fn refusal(self, path: &Path) -> String {
        format!("cannot use the {} {}", self.name(), path.display())
    }
}

pub struct Input<'p> {
    role: Role,
    path: &'p Path,
    array: Array,
    pub axes: Axes,
}

impl<'p> Input<'p> {
    pub fn read(session: &Session<'_>, role: Role, path: &'p Path) -> Result<Self> {
        let (array, kind) = session.read_complex(path)?;
        let axes = || {
            ensure!(
                role != Role::Scan || array.is_complex(),
                "its values are real, but k-space is complex"
            );
            let axes = Axes::of(array.shape(), kind, role != Role::Reference)?;
            let sets = axes.sets;
            ensure!(
                sets == 1 || role == Role::Maps,
                "its axis 4 has {sets} sets, as only maps may"
            );
            if sets > 1 {
                session
                    .common
                    .say(format_args!("note: only the first of {sets} sets of maps is used"));
            }
            Ok(axes)
        };
        let axes = axes().with_context(|| role.refusal(path))?;
        Ok(Self { role, path, array, axes })
    }

    pub fn is_f32(&self) -> bool {
        self.array.is_f32()
    }

    /// What an error about this file begins with.
    pub fn refusal(&self) -> String {
        self.role.refusal(self.path)
    }

    /// The values, with coils × `len` of them for each run of `len` points in space.
    pub fn into_values<T: Real>(self, len: usize) -> Result<Vec<Complex<T>>> {
        let (refusal, Self { role, path, array, axes }) = (self.refusal(), self);
        let mut values = Complex::<T>::finite_values_of(&array, role.name(), path)?;
        drop(array);
        if axes.sets > 1 {
            let in_a_set = values.len() / axes.sets;
            (0..in_a_set).for_each(|i| values[i] = values[i * axes.sets]);
            values.truncate(in_a_set);
        }
        ensure!(
            values.iter().any(|&value| value != Complex::default()),
            "{refusal}: it is all zeros"
        );
        match axes.kind {
            ArrayKind::Cfl if axes.coils > 1 => transposed(&values, len, axes.coils),
            _ => Ok(values),
        }
    }

    /// The values as slices × coils × rows × columns, if those agree with the scan's.
    pub fn matching<T: Real>(self, scan: &Axes) -> Result<Vec<Complex<T>>> {
        let (own, refusal, shape) = (self.axes, self.refusal(), self.array.shape());
        if own.size() != scan.size() {
            let (found, wanted) = (own.size(), scan.size());
            bail!(
                "{refusal}: its shape {shape:?} means {own}, so the size is {found}, but the scan's is {wanted}"
            );
        }
        let coils = own.coils;
        match self.role {
            Role::Reference => {
                ensure!(coils == 1, "{refusal}: it has {coils} coils, but an image has none")
            }
            _ => ensure!(
                coils == scan.coils,
                "{refusal}: the number of coils is {coils}, but the scan's is {}",
                scan.coils
            ),
        }
        self.into_values(own.pixels())
    }
}
