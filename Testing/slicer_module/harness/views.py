"""3D and slice views drawn off screen by Slicer's real displayable managers."""

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy


class View:
    def __init__(self, factory, managers, logic, logics, size):
        application = slicer.app.applicationLogic()
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        factory.SetMRMLApplicationLogic(application)
        for name in managers:
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{name}"):
                factory.RegisterDisplayableManager(f"vtkMRML{name}")
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.logic = logic
        logics.AddItem(logic)
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(slicer.mrmlScene)

    def pixels(self):
        """(height, width, 3), top row first."""
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        self.window.Render()
        grab.Update()
        width, height = self.window.GetSize()
        return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)[::-1].copy()


class ThreeDView(View):
    def __init__(self, size):
        managers = [f"{name}DisplayableManager" for name in ("Camera", "View", "Model", "Markups", "ColorLegend")]
        super().__init__(
            slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance(),
            [*managers, "SegmentationsDisplayableManager3D"],
            slicer.vtkMRMLViewLogic(),
            slicer.app.applicationLogic().GetViewLogics(),
            size,
        )
        self.node = self.logic.AddViewNode("1")
        self.managers.SetMRMLDisplayableNode(self.node)

    def pixels(self):
        """With what the application's Qt widget takes from the view node."""
        self.renderer.GradientBackgroundOn()
        self.renderer.DitherGradientOff()
        self.renderer.SetBackground(self.node.GetBackgroundColor())
        self.renderer.SetBackground2(self.node.GetBackgroundColor2())
        self.renderer.SetUseDepthPeeling(self.node.GetUseDepthPeeling())
        self.renderer.ResetCameraClippingRange()
        return super().pixels()


class SliceView(View):
    def __init__(self, name, orientation, size):
        managers = [f"{name}DisplayableManager" for name in ("ModelSlice", "Markups", "ColorLegend")]
        super().__init__(
            slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(),
            [*managers, "SegmentationsDisplayableManager2D"],
            slicer.vtkMRMLSliceLogic(),
            slicer.app.applicationLogic().GetSliceLogics(),
            size,
        )
        self.node = self.logic.AddSliceNode(name)
        self.node.SetDefaultOrientation(orientation)
        self.node.SetOrientation(orientation)
        self.managers.SetMRMLDisplayableNode(self.node)
        self.logic.ResizeSliceNode(*size)
        # No displayable manager draws the image itself.
        self._image, self._actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self._image.SetColorWindow(255)
        self._image.SetColorLevel(127.5)
        self._actor.SetMapper(self._image)
        self._actor.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self._actor)

    def pixels(self):
        image = self.logic.GetImageDataConnection()
        self._image.SetInputConnection(image)
        self._actor.SetVisibility(image is not None)
        return super().pixels()


def standard_views(size):
    orientations = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}
    return {"3D": ThreeDView(size), **{name: SliceView(name, each, size) for name, each in orientations.items()}}
