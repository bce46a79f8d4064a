"""The example as files that Slicer itself has written."""

import slicer


def save_example(user, folder):
    """Returns the paths by role, and leaves the scene empty."""
    user.press(user.panel.phantom)
    cta = user.case.choices.source("cta").node
    files = {role: folder / role / "phantom.nii.gz" for role in ("cta", "prediction", "reference")}
    for role, path in files.items():
        path.parent.mkdir()
        node = cta if role == "cta" else slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
        if node is not cta:
            slicer.modules.segmentations.logic().ExportVisibleSegmentsToLabelmapNode(
                user.case.inputs[role].node, node, cta
            )
        assert slicer.util.saveNode(node, str(path))
    slicer.mrmlScene.Clear()
    user.pause()
    return files
