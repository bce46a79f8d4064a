import numpy as np
import pytest
import vtk

from CoronaryTopologyLib import InputError, read_mask
from CoronaryTopologyLib.volumes.alignment import aligned
from Testing import shapes

CENTRES = np.array([[20, 30, 10], [24, 30, 10], [50, 30, 10]])
# Three balls of radius 4, less the lens that two of them share at a distance of 4.
VOLUME_MM3 = 3 * 4 / 3 * np.pi * 4**3 - np.pi * (4 * 4 + 4) * (2 * 4 - 4) ** 2 / 12


def balls(path, space=None, scale=1.0, degrees=360):
    joined = vtk.vtkAppendPolyData()
    for centre in CENTRES:
        ball = vtk.vtkSphereSource(center=scale * centre, radius=4 * scale, theta_resolution=60, phi_resolution=60)
        ball.SetEndTheta(degrees)
        joined.AddInputConnection(ball.GetOutputPort())
    joined.Update()
    if path.suffix.lower() == ".stl":
        writer = vtk.vtkSTLWriter(header=f"3D Slicer output. SPACE={space}" if space else "made elsewhere")
        writer.SetFileTypeToBinary()
    else:
        writer = vtk.vtkXMLPolyDataWriter()
        field = vtk.vtkStringArray(name="SPACE" if space else "other")
        field.InsertNextValue(space or "")
        joined.GetOutput().GetFieldData().AddArray(field)
    writer.SetInputData(joined.GetOutput())
    writer.SetFileName(str(path))
    writer.Write()
    return path


@pytest.mark.parametrize("name", ["m.stl", "M.VTP"])
@pytest.mark.parametrize("space", ["RAS", "LPS", None])
def test_a_closed_surface_is_filled_in_the_coordinates_that_it_names(name, space, tmp_path):
    mask = read_mask(balls(tmp_path / name, space))
    assert len(mask.voxels) * mask.grid.voxel_mm3 == pytest.approx(VOLUME_MM3, rel=0.015)
    points = mask.grid.to_ras(mask.voxels.indices) * ([1, 1, 1] if space == "RAS" else [-1, -1, 1])
    assert np.linalg.norm(points[:, None] - CENTRES, axis=2).min(axis=1).max() <= 4.001
    assert ("taken as LPS" in mask.notes[0], mask.doubts) == (space is None, ())


def test_a_reference_shows_that_an_unmarked_surface_is_in_ras(tmp_path):
    reference = shapes.mask(shapes.ball(CENTRES[0], 4) | shapes.ball(CENTRES[1], 4) | shapes.ball(CENTRES[2], 4))
    placed = aligned(read_mask(balls(tmp_path / "m.stl")), reference)
    assert placed.voxels.contains(reference.voxels.keys).mean() > 0.96
    assert any("only in RAS" in note for note in placed.notes)


def test_other_units_are_doubted_or_refused(tmp_path):
    assert "in cm" in read_mask(balls(tmp_path / "m.stl", scale=0.4)).doubts[0]
    with pytest.raises(InputError, match="not a heart in mm"):
        read_mask(balls(tmp_path / "m.stl", scale=1e-3))


@pytest.mark.parametrize("name", ["m.stl", "m.vtp"])
def test_an_open_or_damaged_surface_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="is not closed"):
        read_mask(balls(tmp_path / name, degrees=300))
    whole = balls(tmp_path / name).read_bytes()
    for content in (whole[: len(whole) // 2], b"<html>" * 50, b""):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=r"truncated|not closed"):
            read_mask(tmp_path / name)


def tube(path, radius=2.0):
    """30 mm long and oblique, with no caps."""
    line = vtk.vtkLineSource(point1=(0, 0, 0), point2=(10, 20, 20), resolution=30)
    wall, triangles = vtk.vtkTubeFilter(radius=radius, number_of_sides=60), vtk.vtkTriangleFilter()
    writer = vtk.vtkSTLWriter() if path.suffix == ".stl" else vtk.vtkXMLPolyDataWriter()
    for source, step in ((line, wall), (wall, triangles), (triangles, writer)):
        step.SetInputConnection(source.GetOutputPort())
    writer.SetFileName(str(path))
    writer.Write()
    return path


@pytest.mark.parametrize("name", ["m.stl", "m.vtp"])
def test_open_ends_are_capped_with_a_note(name, tmp_path):
    mask = read_mask(tube(tmp_path / name))
    assert len(mask.voxels) * mask.grid.voxel_mm3 == pytest.approx(np.pi * 2**2 * 30, rel=0.015)
    assert "ends are capped: 2." in mask.notes[0]
    with pytest.raises(InputError, match="is not closed"):
        read_mask(tube(tmp_path / name, radius=40))


def test_a_truncated_file_does_not_pass_for_a_shorter_vessel(tmp_path):
    head, *facets = tube(tmp_path / "m.stl").read_text().split("endfacet")
    (tmp_path / "m.stl").write_text("endfacet".join([head, *facets[:-200], ""]))
    with pytest.raises(InputError, match="truncated"):
        read_mask(tmp_path / "m.stl")


def test_the_open_surface_that_was_once_refused(data):
    mask, healthy = (read_mask(data / "faults/files" / name) for name in ("surface-open-ends.vtp", "healthy.nii.gz"))
    shared = aligned(mask, healthy).voxels
    assert 2 * healthy.voxels.contains(shared.keys).sum() / (len(shared) + len(healthy.voxels)) > 0.9
    assert "ends are capped: 3." in mask.notes[0]
