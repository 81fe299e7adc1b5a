"""An MRI scan, split among the workers by slices. Each gets only its own."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from distributed import Client
from numpy.typing import ArrayLike

from .. import mri
from .._progress import Listener
from .._results import checked
from .._sensing.arguments import Kind, Numbers, numbers
from .._sensing.recovery import worst
from ._cluster import Cluster, Device, device_here
from ._notes import warn_once_each, with_notes


class Slices(NamedTuple):
    kspace: Numbers
    maps: Numbers
    notes: list[str]


class Scales(NamedTuple):
    samples: float
    """The norm of k-space."""
    maps: float
    """The norm of the maps."""
    seen: int
    """The pixels that any coil sees."""


def _with_maps(kspace: Numbers, maps: Numbers | None, device: Device) -> Slices:
    if maps is not None:
        return Slices(kspace, maps, [])
    if not kspace.any():
        return Slices(kspace, kspace, [])
    found, notes = with_notes(mri.espirit, kspace, device=device_here(device))
    return Slices(kspace, found.values, notes)


def _scales(part: Slices) -> Scales:
    def norm(slices: Numbers) -> float:
        return math.hypot(*(np.linalg.norm(one.astype(complex)) for one in slices))

    return Scales(norm(part.kspace), norm(part.maps), int(part.maps.any(axis=1).sum()))


def _lambda_of_whole(scales: list[Scales], pixels: int, options: dict[str, Any]) -> float:
    """The default follows the typical sample and map, so ask for it with a flat scan of those."""
    samples, maps, seen = zip(*scales, strict=True)
    typical = (
        math.hypot(*samples) / math.sqrt(pixels),
        math.hypot(*maps) / math.sqrt(sum(seen) or 1),
    )
    flat = (np.full((16, 16), value) for value in typical)
    found, _ = with_notes(mri.reconstruct, *flat, **options, device="cpu")
    return found.lam


def _reconstruct(
    part: Slices, device: Device, **options: Any
) -> tuple[mri.Reconstruction, list[str]]:
    kspace, maps, notes = part
    if not kspace.any() or not maps.any():
        # A scan may begin or end with empty slices, although a whole one is refused.
        image = np.zeros_like(kspace[:, 0], Kind(Kind.of(kspace.dtype).is_single, True).type)
        blank = mri.Reconstruction(image=image, lam=0, iterations=0, residual=1, stop="converged")
        return blank, notes
    found, more = with_notes(mri.reconstruct, kspace, maps, **options, device=device_here(device))
    return found, notes + more


def _stack(name: str, values: ArrayLike) -> Numbers:
    slices = numbers(name, values, 4)
    if not slices.size:
        raise ValueError(f"`{name}` has the shape {slices.shape}, so it is empty")
    for number, one in enumerate(slices):
        if not np.isfinite(one).all():
            raise ValueError(f"slice {number} of `{name}` has a value that is not finite")
    return slices


def reconstruct(
    kspace: ArrayLike,
    maps: ArrayLike | mri.CoilMaps | None = None,
    *,
    prior: Literal["wavelet", "tv", "l2", "none"] = "wavelet",
    lam: float | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> mri.Reconstruction:
    """Do as `sparsewarp.mri.reconstruct` does, for k-space of slices × coils × rows × columns."""
    scan = _stack("kspace", kspace)
    if maps is not None:
        maps = _stack("maps", maps.values if isinstance(maps, mri.CoilMaps) else maps)
        if maps.shape != scan.shape:
            raise ValueError(f"`maps` has the shape {maps.shape}, but `kspace` {scan.shape}")
    options: dict[str, Any] = {
        "prior": prior,
        "lam": lam,
        "tolerance": tolerance,
        "max_iterations": max_iterations,
    }
    with Cluster(client, progress) as cluster:
        stretches = cluster.stretches(len(scan))
        parts = cluster.map(
            partial(_with_maps, device=device),
            cluster.evenly(len(stretches)),
            [scan[stretch] for stretch in stretches],
            [None if maps is None else maps[stretch] for stretch in stretches],
        )
        places = cluster.beside(parts)
        scales = cluster.gather(cluster.map(_scales, places, parts))
        options["lam"] = used = _lambda_of_whole(scales, scan[:, 0].size, options)
        solving = cluster.map(partial(_reconstruct, device=device, **options), places, parts)
        found, notes = zip(*cluster.in_order(solving), strict=True)
    warn_once_each(notes)
    misfits = (part.residual * scale.samples for part, scale in zip(found, scales, strict=True))
    whole = mri.Reconstruction(
        image=np.concatenate([part.image for part in found]),
        lam=used,
        iterations=max(part.iterations for part in found),
        residual=math.hypot(*misfits) / math.hypot(*(scale.samples for scale in scales)),
        stop=worst(part.stop for part in found),
    )
    return checked("reconstruct", whole)
