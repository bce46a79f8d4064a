import json
from functools import cache

import numpy as np
import pytest
import vtk
from hypothesis import given
from hypothesis import strategies as st
from vtk.util.numpy_support import vtk_to_numpy

from CoronaryTopologyLib import InputError, Settings, evaluate, read_mask
from CoronaryTopologyLib.export.discs import filled_rim
from CoronaryTopologyLib.export.flow_tree import FlowTree
from CoronaryTopologyLib.export.surface import cut_surface, surface_of, write_surface
from CoronaryTopologyLib.volumes.alignment import aligned
from CoronaryTopologyLib.volumes.voxels import VoxelSet
from Testing import shapes
from Testing.benchmarks.surface import diameter_mm, stenosed_tube, surface_from, throat_errors_mm, throats_mm
from Testing.cases import phantom
from Testing.shared_data import imagecas

AORTIC = 90 * 1333.22
LPS = np.array([-1, -1, 1])


def read(path):
    reader = vtk.vtkSTLReader() if path.suffix == ".stl" else vtk.vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    if path.suffix == ".stl":
        reader.ScalarTagsOn()
    reader.Update()
    return reader.GetOutput()


def assert_watertight(triangles):
    """Each edge is walked once in each direction, so the surface is closed, manifold and turned one way."""
    edges = [*zip(triangles.ravel().tolist(), np.roll(triangles, 1, axis=1).ravel().tolist(), strict=True)]
    assert len(set(edges)) == len(edges)
    assert set(edges) == {(second, first) for first, second in edges}


def least_angles(corners):
    """In degrees, of (T, 3, 3) triangles."""
    sides = np.roll(corners, 1, axis=1) - corners
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    return np.degrees(np.arccos(-np.sum(sides * np.roll(sides, 1, axis=1), axis=2))).min(axis=1)


def volume_mm3(mesh):
    return np.sum(mesh.area_vectors_mm2 * mesh.points_mm[mesh.triangles[:, 0]]) / 3


@cache
def heart():
    return evaluate(phantom().mask)


@pytest.mark.parametrize(("severity", "seed"), [(0.5, 0), (0.7, 3), (0.8, 4)])
def test_smoothing_neither_closes_nor_widens_a_stenosis(severity, seed):
    mask, axis = stenosed_tube(severity, seed)
    surface = surface_from(mask, -20 * axis)
    assert any("too few voxels wide" in note for note in surface.notes) == (3.2 * (1 - severity) < 3 * 0.39)
    mesh = surface.mesh
    assert_watertight(mesh.triangles)
    of_surface, of_voxels = throats_mm(mesh, mask, axis)
    assert of_surface == pytest.approx(of_voxels, abs=0.1)
    assert diameter_mm(mesh, axis, 10) == pytest.approx(3.2, abs=0.05)
    healthy = mesh.points_mm[np.abs(mesh.points_mm @ axis - 12) < 5]
    assert np.std(np.linalg.norm(np.cross(healthy, axis), axis=1)) < 0.06  # rounding to 0.35 mm gives 0.1


def test_a_throat_whose_voxels_only_touch_at_corners_stays_open():
    axis = shapes.GRID.affine[:3, :3] @ [1, 1, 1]
    axis /= np.linalg.norm(axis)
    thread = VoxelSet.of(np.rint(shapes.GRID.to_index([0, 0, 0])) + np.outer(np.arange(-6, 7), [1, 1, 1]))
    mask = shapes.mask(
        thread
        | shapes.tube(shapes.line(-20 * axis, -3 * axis), 1.5)
        | shapes.tube(shapes.line(3 * axis, 25 * axis), 1.5)
    )
    surface = surface_from(mask, -20 * axis)
    assert_watertight(surface.mesh.triangles)
    assert surface.mesh.pieces_of(np.arange(len(surface.mesh.points_mm))).max() == 0
    assert (surface.mesh.points_mm @ axis).max() > 18
    assert 0.2 < diameter_mm(surface.mesh, axis, 0) < 0.7


@pytest.mark.parametrize("name", ["lumen.stl", "lumen.vtp"])
def test_a_heart_is_watertight_with_flat_named_ends_and_reads_back(name, tmp_path):
    assert write_surface(heart(), phantom().mask, tmp_path / name) == ()
    polydata, conditions = read(tmp_path / name), json.loads((tmp_path / "lumen.json").read_text())
    points = vtk_to_numpy(polydata.GetPoints().GetData()).astype(float)
    triangles = vtk_to_numpy(polydata.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    ids = vtk_to_numpy(polydata.GetCellData().GetScalars()) + name.endswith(".stl")
    assert_watertight(triangles)
    faces = {face["name"]: face for face in conditions["faces"]}
    assert {"wall", "ostium_left", "ostium_right", "outlet_LAD", "outlet_LCx"} <= faces.keys()
    assert set(ids) == {face["id"] for face in faces.values()}
    if name.endswith(".stl"):
        assert [line[6:] for line in (tmp_path / name).read_text().splitlines() if line[:5] == "solid"] == list(faces)
    for face in conditions["faces"][1:]:
        corners = points[triangles[ids == face["id"]]] - face["centre_lps_mm"]
        assert np.abs(corners @ face["normal_lps"]).max() < 2e-3
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) @ face["normal_lps"] / 2
        assert areas.sum() == pytest.approx(face["area_mm2"], rel=1e-2)
        assert areas.min() > 0
        assert least_angles(corners).min() > 10
        assert np.median(least_angles(corners)) > 35  # a fan has about 8
    flows = {
        kind: sum(each.get("expected_flow_ml_s", 0) for each in faces.values() if each["kind"] == kind)
        for kind in ("ostium", "outlet")
    }
    assert flows["ostium"] == pytest.approx(flows["outlet"])
    assert 0.8 < flows["ostium"] / heart().flow.prediction.total_flow_ml_s < 1  # the leaks now pass the tips too
    for side, position in phantom().ostia_ras_mm.items():
        assert np.linalg.norm(faces[f"ostium_{side}"]["centre_lps_mm"] * LPS - position) < 4

    back = aligned(read_mask(tmp_path / name), phantom().mask).voxels
    assert 2 * phantom().mask.voxels.contains(back.keys).sum() / (len(back) + len(phantom().mask.voxels)) > 0.93


def test_leaks_are_lumped_into_the_outlets_below_them():
    """Node 0 leaks 2 mL/s at full pressure, 2 is an outlet for 1 at half, and 3 leaks 1 above an outlet for 4."""
    flows, ffr = np.array([8.0, 6, 1, 5, 4]), np.array([1, 1, 0.5, 1, 0.8])
    tree = FlowTree(np.zeros((5, 3)), np.array([-1, 0, 1, 1, 3]), np.ones(5), flows, ffr, ["LAD"] * 5)
    assert AORTIC / tree.lumped_resistances([2, 4]) == pytest.approx([2 + 2 / 4, 6 + 2 * 3 / 4])
    assert AORTIC / tree.lumped_resistances([3]) == pytest.approx([10])


def test_the_expected_flow_by_hand():
    """A step of 10 mm and radius 1 mm carries 2 mL/s, of which 1 leaks before a second, where a jet loses 5,000."""
    viscous = 8 * 0.035 * 1 / (np.pi * 0.1**4)
    ffr = 1 - np.cumsum([0, 2 * viscous, viscous + 5000]) / AORTIC
    points = np.outer([0, 10, 20], [1.0, 0, 0])
    tree = FlowTree(points, np.array([-1, 0, 1]), np.ones(3), np.array([2.0, 2, 1]), ffr, ["LAD"] * 3)
    outlet = (AORTIC - 2 * viscous * 3 - 5000 * 3**2) / 3  # the one that draws 3 mL/s
    assert tree.lumped_flows(0, {2: outlet}) == pytest.approx({2: 3})


@given(st.integers(0, 10_000), st.integers(8, 80))
def test_a_wavy_rim_is_filled_whole(seed, count):
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count
    radii = 1 + 0.2 * np.sin(3 * angles + rng.uniform(0, 6))
    rim = np.column_stack([0 * angles, radii * np.cos(angles), radii * np.sin(angles)])
    disc = filled_rim(rim + rng.normal(0, 50, 3), np.array([1.0, 0, 0]))
    assert disc.area_vectors_mm2[:, 0].min() > 0
    assert disc.area_vectors_mm2.sum(axis=0) == pytest.approx(np.cross(rim, np.roll(rim, -1, axis=0)).sum(axis=0) / 2)
    assert least_angles(disc.points_mm[disc.triangles]).min() > 10


def test_a_lesion_changes_no_outlet_and_the_outlet_draws_the_demand(tmp_path):
    resistances = []
    for severity in (0, 0.7):
        mask, axis = stenosed_tube(severity, 0)
        result = evaluate(mask, settings=Settings(left_ostium_ras_mm=tuple(-20 * axis), demand_ml_s=2))
        write_surface(result, mask, tmp_path / "lumen.vtp")
        _, ostium, outlet = json.loads((tmp_path / "lumen.json").read_text())["faces"]
        assert ostium["pressure_pa"] == pytest.approx(AORTIC / 10, rel=0.01)
        assert outlet["resistance_pa_s_m3"] == pytest.approx(outlet["resistance_dyn_s_cm5"] * 0.1 / 1e-6)
        solved = result.flow.prediction  # nothing leaks from a tube of one width, so ours is the surface's flow too
        assert outlet["expected_flow_ml_s"] == pytest.approx(solved.total_flow_ml_s, rel=0.02)
        assert outlet["expected_pressure_pa"] == pytest.approx(solved.min_ffr * AORTIC / 10, rel=0.02)
        assert outlet["reported_ffr"] == pytest.approx(solved.min_ffr, abs=0.01)
        resistances.append(outlet["resistance_dyn_s_cm5"])
        if not severity:
            poiseuille = 8 * 0.035 * 4.5 / (np.pi * 0.16**4)
            expected = AORTIC / result.flow.prediction.total_flow_ml_s - poiseuille
    assert resistances == pytest.approx([expected] * 2, rel=0.03)


def test_a_real_tree_has_every_end_cut(data):
    surface = surface_of(evaluate(imagecas(1, "narrowed-rca")), imagecas(1, "narrowed-rca"))
    assert_watertight(surface.mesh.triangles)
    assert [end.name for end in surface.ends if end.node is None] == []
    assert sum(end.is_ostium for end in surface.ends) == 2


def test_a_real_aorta_is_left_out(data):
    mask = read_mask(data / "patients" / "with-aorta.nii.gz")
    surface = surface_of(evaluate(mask), mask)
    assert_watertight(surface.mesh.triangles)
    assert sum(end.is_ostium for end in surface.ends) == 2
    assert volume_mm3(surface.mesh) < 5000  # the mask has 26,000


def tube_surface(lines, radius_mm, other):
    """With the flow tree given by hand: each line starts at the origin, which is the ostium."""
    points, parent = [np.zeros(3)], [-1]
    for line in lines:
        parent += [0, *range(len(points), len(points) + len(line) - 2)]
        points += list(line[1:])
        other |= shapes.tube(line, radius_mm)
    count, mask = len(points), shapes.mask(other)
    tree = FlowTree(
        np.array(points), np.array(parent), np.full(count, radius_mm), *np.ones((2, count)), ["LAD"] * count
    )
    return cut_surface(mask, tree)


def test_an_artery_that_runs_along_the_aorta_is_parted_from_it():
    aorta = shapes.tube(shapes.line([-8, 0, -6], [-8, 0, 9]), 7)
    surface = tube_surface([np.linspace([0, 0, 0], [0.5, 0, 22], 45)], 1.5, aorta)
    assert_watertight(surface.mesh.triangles)
    assert surface.notes == ()
    assert surface.mesh.points_mm[:, 0].min() > -2.5
    assert diameter_mm(surface.mesh, np.array([0, 0, 1.0]), 17) == pytest.approx(3, abs=0.15)


def test_an_ostium_at_a_fork_gets_an_inlet():
    surface = tube_surface([np.linspace([0, 0, 0], [side, 0, 12], 35) for side in (-12, 12)], 1.5, VoxelSet.of([]))
    assert_watertight(surface.mesh.triangles)
    assert "ostium_left flat, so it is at the end of an added tube, 4 mm long" in surface.notes[0]
    inlet = surface.mesh.area_vectors_mm2[surface.face == 0].sum(axis=0)
    assert inlet == pytest.approx([0, 0, -np.pi * 1.5**2], abs=1)
    assert all(end.node is not None for end in surface.ends)


def test_an_empty_mask_has_no_surface(tmp_path):
    empty = shapes.mask(VoxelSet.of([]))
    with pytest.raises(InputError, match="no surface"):
        write_surface(evaluate(empty), empty, tmp_path / "lumen.stl")


@pytest.mark.slow
def test_the_manuals_figures_for_throats():
    for errors in throat_errors_mm().values():
        assert abs(errors.mean()) <= 0.03
        assert np.abs(errors).max() <= 0.07
