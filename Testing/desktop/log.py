"""Slicer's error log, where exceptions in slots and VTK's errors end up instead of being raised."""

import qt
import slicer

LEVEL, ORIGIN = 2, 3
SERIOUS = ("Error", "Critical", "Fatal")
GRAPHICS_DRIVERS = "FD"  # the origin of what C libraries write straight to the terminal
SLICERS_OWN = "updateAllSegmentsFromMRML"  # logged as a scene with two segmentations closes, whoever made them


def take_errors():
    """Those since the last call. VTK's warnings count too: most say that a node was used wrongly."""
    model, errors = slicer.app.errorLogModel(), []
    entries = model.sourceModel
    for row in range(entries.rowCount()):
        level, origin = (entries.data(entries.index(row, column)) for column in (LEVEL, ORIGIN))
        text = "\n".join(line for line in model.logEntryDescription(row).splitlines() if SLICERS_OWN not in line)
        serious = (level in SERIOUS and origin != GRAPHICS_DRIVERS) or (level, origin) == ("Warning", "VTK")
        if serious and text.strip():
            errors.append(f"{level} logged by {origin}: {text}")
    model.clear()
    return errors


def prove_that_it_hears(user):
    """Also drops what Slicer logged as it started, unless that is about this module."""
    assert not (ours := [error for error in take_errors() if "CoronaryTopology" in error]), ours

    def fail():
        raise ValueError("Raised on purpose, to check the log")

    qt.QTimer.singleShot(0, fail)
    slicer.vtkMRMLTableNode().RemoveRow(0)
    for _ in range(3):  # a message reaches the log a turn of the event loop later, and a turn may be slow
        user.pause()
    heard = "\n".join(take_errors())
    assert "on purpose" in heard, heard
    assert "logged by VTK" in heard, heard
