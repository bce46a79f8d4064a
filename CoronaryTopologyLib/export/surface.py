"""The lumen as a watertight surface for CFD, with flat, named ends and what to impose on each."""

import json
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..evaluation.result import Result
from ..flow.network import AORTIC_PRESSURE, DENSITY_G_ML, VISCOSITY_POISE
from ..flow.samples import RESOLVED_VOXELS
from ..input_names import located
from ..outputs import staged_folder
from ..volumes.formats import SURFACES
from ..volumes.grid import LPS_TO_RAS
from ..volumes.mask import Mask
from ..volumes.provenance import KEY
from ..volumes.provenance_files import as_lines
from . import DISCLAIMER
from .ends import WALL, End, Inlet, capped
from .flow_tree import FlowTree
from .lumen import lumen_of, with_inlets
from .mesh import Mesh, mesh_of, smoothed
from .mesh_files import stl_text, vtp_text

VERSION = 1
SI_RESISTANCE = 1e5  # Pa·s/m³ in one dyn·s/cm⁵


@dataclass(frozen=True, eq=False)
class Surface:
    mesh: Mesh
    """In RAS mm."""
    face: np.ndarray
    """For each triangle, its end's position in `ends`, or `WALL`."""
    ends: list[End]
    tree: FlowTree
    notes: tuple[str, ...]


def check_surface_path(path: Path) -> None:
    if path.suffix.lower() not in SURFACES:
        raise InputError(f"{path} is not a surface format that we write. Use one of: {', '.join(SURFACES)}.")


def conditions_path(path: Path) -> Path:
    return path.with_suffix(".json")


def surface_of(result: Result, mask: Mask) -> Surface:
    """`mask` is the prediction that gave `result`."""
    tree = FlowTree.of(result.centrelines.prediction) if result.centrelines else None
    if tree is None or not len(tree.parent):
        raise InputError(
            f"No vessel of {located(mask.name)} carries flow from an ostium, so it has no surface for CFD."
        )
    surface = cut_surface(mask, tree)
    notes = list(surface.notes)
    if result.breaks:
        notes.append(
            f"{mask.name} has breaks. The surface stops at each, and leaves out what lies beyond. Repair it first."
        )
    if count := len(result.flow.prediction.bridges):
        notes.append(f"Small gaps in {mask.name} are closed, as they are for flow: {count}.")
    if result.flow.prediction.loops:
        notes.append(f"The loops in {mask.name} stay in the surface, though our own flow model cuts them.")
    resolved_mm = RESOLVED_VOXELS * np.cbrt(mask.grid.voxel_mm3)
    notes += [
        f"The throat of the {lesion.territory}'s {lesion.diameter_stenosis:.0%} lesion is too few voxels wide to have "
        "a sure shape, so a 3D solver's FFR beyond it is unsure too."
        for lesion in result.flow.prediction.lesions
        if lesion.min_diameter_mm and lesion.min_diameter_mm < resolved_mm
    ]
    if result.centrelines and result.centrelines.prediction.settled_radius_mm:
        notes.append(
            "The flows follow the lesions that the reader measured or dismissed, but the surface is the mask's."
        )
    return replace(surface, notes=tuple(notes))


def cut_surface(mask: Mask, tree: FlowTree) -> Surface:
    lumen = lumen_of(mask, tree)
    mesh, face, ends = capped(smoothed(mesh_of(lumen, mask.grid)), tree)
    at_forks = {end.name: Inlet.at(end.tip, tree) for end in ends if end.is_ostium and end.node is None}
    if inlets := list(at_forks.values()):
        mesh, face, ends = capped(smoothed(mesh_of(with_inlets(lumen, mask.grid, inlets), mask.grid)), tree, inlets)
    for end in ends:
        if end.is_ostium and end.node is None:
            raise InputError(
                f"The {end.name.removeprefix('ostium_')} ostium of {located(mask.name)} cannot be cut flat: "
                "it lies against other vessels or tissue. Trim the mask there, or place the ostium yourself."
            )
    pieces = mesh.pieces_of(np.arange(len(mesh.points_mm)))[mesh.triangles[:, 0]]
    kept = np.flatnonzero(np.isin(pieces, pieces[face != WALL]))
    notes = [
        f"There is no room to cut {name} flat, so it is at the end of an added tube, {each.length_mm:.0f} mm long."
        for name, each in at_forks.items()
    ]
    if mask.provenance.guessed_ras_mm:
        notes.append(f"The width of {mask.name} is a guess where it was mended, so the surface may hide a stenosis.")
    if closed := [end.name for end in ends if end.node is None]:
        notes.append(f"These ends cannot be cut flat and stay closed; the others take their flow: {', '.join(closed)}.")
    return Surface(mesh.only(kept), face[kept], ends, tree, tuple(notes))


def write_surface(result: Result, mask: Mask, path: str | PathLike[str]) -> tuple[str, ...]:
    """Write an .stl or a .vtp, and the conditions at its ends beside it as .json. Returns notes on the surface."""
    path = Path(path)
    check_surface_path(path)
    surface = surface_of(result, mask)
    mesh = Mesh(surface.mesh.points_mm @ LPS_TO_RAS[:3, :3], surface.mesh.triangles)
    cut = [number for number, end in enumerate(surface.ends) if end.node is not None]
    names = ["wall", *(surface.ends[number].name for number in cut)]
    face_ids = np.searchsorted([WALL, *cut], surface.face) + 1
    conditions = {
        "format": "coronary-topology surface",
        "version": VERSION,
        "disclaimer": DISCLAIMER,
        "surface": path.name,
        "coordinates": "LPS mm",
        "viscosity_pa_s": VISCOSITY_POISE / 10,
        "density_kg_m3": DENSITY_G_ML * 1000,
        "aortic_pressure_pa": AORTIC_PRESSURE / 10,
        "distal_pressure_pa": 0.0,
        "flow_model": result.flow.model,
        "faces": _faces(surface, mesh),
        "warnings": [*surface.notes, *result.warnings],
        KEY: json.loads(mask.provenance.to_text()),
    }
    text = (stl_text if path.suffix.lower() == ".stl" else vtp_text)(mesh, face_ids, names)
    if mask.provenance:  # an STL has no place for it, and relies on its conditions
        text = text.replace("<VTKFile", f"<!--{as_lines(mask.provenance)}-->\n<VTKFile", 1)
    with staged_folder(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8")
        conditions_path(scratch / path.name).write_text(json.dumps(conditions, indent=2), encoding="utf-8")
    return surface.notes


def _faces(surface: Surface, mesh: Mesh) -> list[dict]:
    tree, areas = surface.tree, mesh.area_vectors_mm2
    outlets = [end.node for end in surface.ends if end.node is not None and not end.is_ostium]
    resistances = dict(zip(outlets, tree.lumped_resistances(outlets).tolist(), strict=True))
    ostia = [end.node for end in surface.ends if end.node is not None and end.is_ostium]
    flows_ml_s: dict[int, float] = {}
    for ostium in ostia:
        own = tree.lumped_flows(ostium, resistances)
        flows_ml_s |= own | {ostium: sum(own.values())}
    faces: list[dict] = [{"id": 1, "name": "wall", "kind": "wall"}]
    for number, end in enumerate(surface.ends):
        if end.node is None:
            continue
        cap = surface.face == number
        area = areas[cap].sum(axis=0)
        centre = np.average(mesh.points_mm[mesh.triangles[cap]].mean(axis=1), axis=0, weights=areas[cap] @ area)
        face = {
            "id": len(faces) + 1,
            "name": end.name,
            "kind": "ostium" if end.is_ostium else "outlet",
            "centre_lps_mm": centre.round(3).tolist(),
            "normal_lps": (area / np.linalg.norm(area)).round(6).tolist(),
            "area_mm2": round(float(np.linalg.norm(area)), 4),
            "expected_flow_ml_s": flows_ml_s.get(end.node, 0.0),
        }
        if end.is_ostium:
            face["pressure_pa"] = float(tree.ffr[end.node] * AORTIC_PRESSURE / 10)
        else:
            resistance = resistances[end.node]
            face |= {"resistance_dyn_s_cm5": resistance, "resistance_pa_s_m3": resistance * SI_RESISTANCE}
            face["expected_pressure_pa"] = resistance * flows_ml_s.get(end.node, 0.0) / 10
            face["reported_ffr"] = float(tree.ffr[end.node])
        faces.append(face)
    return faces
