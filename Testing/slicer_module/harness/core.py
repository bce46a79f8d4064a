"""Starts Slicer's real libraries (the slicer-core wheel) as the application would."""

from types import SimpleNamespace

import slicer
import vtk

LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Cameras": slicer.vtkSlicerCamerasModuleLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
    "Models": slicer.vtkSlicerModelsLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
    "Plots": slicer.vtkSlicerPlotsLogic,
    "Transforms": slicer.vtkSlicerTransformLogic,
}


class VtkLog:
    """VTK logs errors instead of raising them."""

    def __init__(self):
        self._problems = []
        self._window = vtk.vtkStringOutputWindow()
        vtk.vtkOutputWindow.SetInstance(self._window)
        vtk.vtkLogger.SetStderrVerbosity(vtk.vtkLogger.VERBOSITY_OFF)

        @vtk.calldata_type(vtk.VTK_STRING)
        def record(window, event, text):
            self._problems.append(text)

        for event in ("ErrorEvent", "WarningEvent"):
            self._window.AddObserver(event, record)

    def take(self):
        problems, self._problems = self._problems, []
        return problems


def start_scene(home):
    """Sets slicer.mrmlScene and slicer.modules, and returns the application logic. Files go under `home`."""
    slicer.mrmlScene = scene = slicer.vtkMRMLScene()
    slicer.modules = SimpleNamespace()
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)
    crosshair = slicer.vtkMRMLCrosshairNode()
    crosshair.SetCrosshairName("default")
    scene.AddNode(crosshair)
    # The application's subject hierarchy does this; what is left unresolved would spoil the next import.
    scene.AddObserver(
        scene.EndBatchProcessEvent, lambda *_: slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(scene)
    )

    cache, files = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    cache.SetRemoteCacheDirectory(str(home / "cache"))  # where a .mrb is unpacked
    files.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(files)

    _write_colour_tables(home / "share" / "ColorFiles")
    application = slicer.vtkSlicerApplicationLogic()
    application.SetHomeDirectory(str(home))
    application.SetShareDirectory("share")
    application.SetTemporaryPath(str(home))
    application.SetMRMLScene(scene)
    application.SetSliceLogics(vtk.vtkCollection())
    application.SetViewLogics(vtk.vtkCollection())
    for name, logic_class in LOGICS.items():
        logic = logic_class()
        logic.SetMRMLApplicationLogic(application)
        application.SetModuleLogic(name, logic)
        logic.SetMRMLScene(scene)
        setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda logic=logic: logic))
    application.SetColorLogic(slicer.modules.colors.logic())
    slicer.modules.colors.logic().AddDefaultColorNodes()
    return application


def _write_colour_tables(folder):
    """The wheel lacks the two tables that label maps and new segments take their colours from."""
    folder.mkdir(parents=True)
    rows = "".join(f"{n} label{n} {n * 97 % 256} {n * 173 % 256} {n * 59 % 256} {255 * (n > 0)}\n" for n in range(256))
    for name in ("GenericColors.txt", "GenericAnatomyColors.txt"):
        (folder / name).write_text(rows)
