"""The two slice views of the straightened vessel, and the layout that puts them beside the 3D view.

The straightened volumes lie far above the patient, so that no other overlay reaches their views. Their axis runs
along L from zero, so that the cross-section's own slider reads the distance from the ostium.
"""

from typing import Any

import slicer

from . import views

LAYOUT_ID = 7361
LENGTHWISE, ACROSS = "CoronaryLengthwise", "CoronaryAcross"
LABELS = {LENGTHWISE: "Along", ACROSS: "Across"}
ORIENTATIONS = {LENGTHWISE: "Coronal", ACROSS: "Sagittal"}
AXIS_S_MM = 3000.0
GROUP = 1
COLOUR = (0.55, 0.75, 0.9)
LENGTHWISE_MM = (-25.5, 11.0)
"""From the axis to the view's lower and upper edge. The curves are drawn below the CT."""
ACROSS_MM = 12.0
NEAR_AXIS_MM = 200.0


def _slice(name: str, *properties: str) -> str:
    return f'<view class="vtkMRMLSliceNode" singletontag="{name}">{"".join(properties)}</view>'


def _ordinary(name: str, orientation: str) -> str:
    return f"<item>{_slice(name, _property('orientation', orientation))}</item>"


def _own(name: str) -> str:
    return _slice(name, _property("viewlabel", LABELS[name]), _property("viewgroup", GROUP))


def _property(name: str, value: object) -> str:
    return f'<property name="{name}" action="default">{value}</property>'


_ORDINARY = "".join(map(_ordinary, views.SLICES, views.SLICES.values()))
LAYOUT = f"""
<layout type="vertical" split="true">
  <item splitSize="360"><layout type="horizontal" split="true">
    <item splitSize="620"><view class="vtkMRMLViewNode" singletontag="1">{_property("viewlabel", 1)}</view></item>
    <item splitSize="380">{_own(ACROSS)}</item>
  </layout></item>
  <item splitSize="400">{_own(LENGTHWISE)}</item>
  <item splitSize="240"><layout type="horizontal">{_ORDINARY}</layout></item>
</layout>"""


def register_layout() -> Any:
    """Before any scene is opened, as one that was saved in this layout needs it. Returns the layout node, if any."""
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    if layout and not layout.IsLayoutDescription(LAYOUT_ID):
        layout.AddLayoutDescription(LAYOUT_ID, LAYOUT)
    return layout


def open_layout() -> None:
    if (layout := register_layout()) and layout.GetViewArrangement() != LAYOUT_ID:
        layout.SetViewArrangement(LAYOUT_ID)
        slicer.app.processEvents()  # only then has a new view its size, and its slider would move it back to zero


def close_layout() -> None:
    if (layout := register_layout()) and layout.GetViewArrangement() == LAYOUT_ID:
        layout.SetViewArrangement(layout.SlicerLayoutFourUpView)


def view(name: str) -> Any:
    return _singleton("vtkMRMLSliceNode", name)


def show(ct: Any, mask: Any) -> None:
    for name in LABELS:
        node, layers = view(name), _singleton("vtkMRMLSliceCompositeNode", name)
        node.SetViewGroup(GROUP)
        node.SetDefaultOrientation(ORIENTATIONS[name])
        node.SetLayoutLabel(LABELS[name])
        node.SetLayoutColor(COLOUR)
        node.SetUseLabelOutline(True)
        layers.SetDoPropagateVolumeSelection(False)
        layers.SetBackgroundVolumeID(ct.GetID())
        layers.SetLabelVolumeID(mask.GetID())


def to_ras(along_mm: Any, up_mm: Any) -> tuple[Any, float, Any]:
    """Of a point in the lengthwise view."""
    return -along_mm, 0.0, AXIS_S_MM + up_mm


def holds(world_mm: Any) -> bool:
    return abs(world_mm[2] - AXIS_S_MM) <= NEAR_AXIS_MM


def look_at(along_mm: float, length_mm: float) -> None:
    """The lengthwise view starts at the ostium, if the place is then still in it."""
    _aim(ACROSS, to_ras(along_mm, 0), ACROSS_MM)
    low, high = LENGTHWISE_MM
    half_mm = (high - low) * _aspect(view(LENGTHWISE)) / 2
    margin_mm = min(22.0, half_mm / 2)  # for Slicer's own text in the corner
    middle_mm = max(half_mm - margin_mm, min(along_mm, length_mm + margin_mm - half_mm))
    _aim(LENGTHWISE, to_ras(middle_mm, (low + high) / 2), high - low)
    for legend in slicer.util.getNodesByClass("vtkMRMLColorLegendDisplayNode"):
        legend.Modified()  # or it keeps the font of a moment when the new layout had no size yet


def cut_at(along_mm: float) -> None:
    """Moves the cross-section, and the lengthwise view if that would lose sight of it."""
    out_of_sight = abs(along_mm - distance_mm(LENGTHWISE)) > 0.45 * view(LENGTHWISE).GetFieldOfView()[0]
    for node in map(view, (ACROSS, LENGTHWISE)[: 1 + out_of_sight]):
        node.GetSliceToRAS().SetElement(0, 3, -along_mm)
        node.UpdateMatrices()


def left_edge_mm() -> float:
    return distance_mm(LENGTHWISE) - 0.49 * view(LENGTHWISE).GetFieldOfView()[0]


def distance_mm(name: str = ACROSS) -> float:
    """From the ostium to the middle of a view."""
    return -view(name).GetSliceToRAS().GetElement(0, 3)


def _aspect(node: Any) -> float:
    width, height, _ = node.GetDimensions()
    return width / height


def _aim(name: str, centre_mm: tuple[float, float, float], height_mm: float) -> None:
    node = view(name)
    with slicer.util.NodeModify(node):
        node.SetOrientation(ORIENTATIONS[name])
        node.SetSliceOrigin(0, 0, 0)
        node.SetFieldOfView(height_mm * _aspect(node), height_mm, node.GetFieldOfView()[2])
        node.JumpSliceByCentering(*centre_mm)


def _singleton(node_class: str, name: str) -> Any:
    return slicer.mrmlScene.GetSingletonNode(name, node_class) or views.added_view(node_class, name)
