"""Acts on the real application with mouse events, and reads what it shows."""

import time
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import ctk
import numpy as np
import qt
import slicer
from CoronaryTopologyUI.scene.case import SceneCase

from .views import SLICES, in_3d_view, slice_node

MODULE = "CoronaryTopology"
PATIENCE_S = 300
LAYOUT_DEPTH = 12


class User:
    def __init__(self, options):
        self.options, self.notes, self.clicks = options, [], 0
        self.window, self.layouts = slicer.util.mainWindow(), slicer.app.layoutManager()
        qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)  # the system's own cannot be typed into
        self.window.showNormal()
        self.window.setGeometry(0, 0, *options.size)
        slicer.util.selectModule(MODULE)
        self.panel = slicer.util.getModuleWidget(MODULE).panel
        self.results, self.findings = self.panel.results, self.panel.results.findings
        self.pause()

    def start_afresh(self):
        self.layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        slicer.util.selectModule(MODULE)
        for name in SLICES:  # the first release's stored scene was made with no window, and leaves these grey
            view = slice_node(name)
            view.SetLayoutLabel(name[0])
            view.SetLayoutColor(getattr(view, f"Get{name}Color")())
        self.pause()
        self.window.resize(*self.options.size)

    def pause(self, seconds=0.3):
        """Like a return to Slicer's own event loop, which also deletes what waits to be deleted."""
        qt.QCoreApplication.sendPostedEvents(None, qt.QEvent.DeferredDelete)
        loop, timer = qt.QEventLoop(), qt.QTimer()  # Slicer's QTimer.singleShot would keep both for ever
        timer.connect("timeout()", loop.quit)
        timer.start(int(1000 * seconds))
        loop.exec_()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert not self.panel.logic.work.failed, self.panel.logic.work.status
            assert time.monotonic() < deadline, "it never happened"
            self.pause(0.02)

    def wait(self):
        """Until the work has ended and the results have followed."""
        work = self.panel.logic.work

        def idle():
            return not (work.busy or work.renewing)

        self.pause()
        while not idle():
            self.wait_until(idle)
            self.pause()
        assert not work.failed, work.status

    def click(self, widget, point=None):
        assert widget.visible, "it is hidden"
        assert widget.enabled, "it is disabled"
        self.clicks += 1
        at, left = qt.QPointF(point or widget.rect.center()), qt.Qt.LeftButton
        for kind, held in ((qt.QEvent.MouseButtonPress, left), (qt.QEvent.MouseButtonRelease, qt.Qt.NoButton)):
            qt.QApplication.sendEvent(widget, qt.QMouseEvent(kind, at, left, held, qt.Qt.NoModifier))

    def press(self, action):
        self.click(action.button)
        with self.not_looking():
            self.wait()

    def press_and_pick(self, action, *paths):
        """For a button that opens file dialogs."""
        waiting, timer = list(paths), qt.QTimer()

        def answer():
            if waiting and (dialog := qt.QApplication.activeModalWidget()):
                slicer.util.findChild(dialog, "fileNameEdit").text = str(waiting.pop(0))
                dialog.accept()

        timer.connect("timeout()", answer)
        timer.start(500)
        self.press(action)
        timer.stop()
        assert not waiting, "a dialog did not open"

    def choose(self, box, text):
        box.currentIndex = box.findText(text)
        box.activated(box.currentIndex)
        with self.not_looking():
            self.wait()

    def key(self, key, modifier=qt.Qt.NoModifier):
        """As from the keyboard, it is first offered to the shortcuts."""
        qt.QApplication.setActiveWindow(self.window)
        self.findings.list.setFocus()
        for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
            qt.QApplication.sendEvent(self.findings.list, qt.QKeyEvent(kind, key, modifier))
        self.pause(0.05)

    def type_size(self, box, value):
        assert (box.enabled, box.readOnly) == (True, False)
        box.value = value
        self.pause(0.7)
        with self.not_looking():
            self.wait()

    def open_tab(self, title):
        bar = self.results.tabs.tabBar()
        self.click(bar, bar.tabRect([bar.tabText(n) for n in range(bar.count)].index(title)).center())
        self.pause()

    def click_finding(self, row):
        listed = self.findings.list
        self.click(listed.viewport(), listed.visualItemRect(listed.item(row)).center())
        with self.not_looking():
            self.wait()

    def evaluate_example(self):
        self.press(self.panel.phantom)
        self.press(self.panel.evaluating.evaluate)

    @contextmanager
    def not_looking(self):
        """Without a graphics card, drawing the window at each step of a progress bar takes most of the time."""
        self.panel.widget.updatesEnabled = False
        try:
            with slicer.util.RenderBlocker():
                yield
        finally:
            self.panel.widget.updatesEnabled = True

    def drag_in_slice(self, name, start_ras_mm, end_ras_mm, steps=8):
        widget = self.layouts.sliceWidget(name)
        to_pixels = np.linalg.inv(slicer.util.arrayFromVTKMatrix(widget.mrmlSliceNode().GetXYToRAS()))
        start, end = (np.rint(to_pixels @ [*each, 1]).astype(int)[:2].tolist() for each in (start_ras_mm, end_ras_mm))
        self.clicks += 1
        slicer.util.clickAndDrag(widget, "None", start=start, end=start, steps=1)  # a handle is hovered over first
        slicer.util.clickAndDrag(widget, start=start, end=end, steps=steps)
        widget.sliceView().interactor().LeaveEvent()

    def click_in_slice(self, name, point_ras_mm):
        slice_node(name).JumpSliceByCentering(*point_ras_mm)
        self.pause()
        self.drag_in_slice(name, point_ras_mm, point_ras_mm, steps=1)

    def click_in_3d(self, point_ras_mm, beside_pixels=(0, 0), drag_pixels=0):
        widget = self.layouts.threeDWidget(0).threeDView()
        size = np.array(widget.renderWindow().GetSize())
        start = np.rint((in_3d_view([point_ras_mm])[0] + 1) / 2 * size + beside_pixels).astype(int)
        self.clicks += 1
        slicer.util.clickAndDrag(widget, start=start.tolist(), end=(start + drag_pixels).tolist(), steps=2)
        self.pause()

    @property
    def case(self):
        return SceneCase.now()

    @property
    def listed(self):
        return [self.findings.list.item(row).text() for row in range(self.findings.list.count)]

    def sees(self, widget):
        """All of it, with no scrolling."""
        return widget.visible and widget.visibleRegion().boundingRect().height() == widget.height

    def screenshot(self, name):
        self.pause()
        for _ in range(LAYOUT_DEPTH):  # a new size climbs one nested layout in each turn of the event loop
            slicer.app.processEvents()
        slicer.util.forceRenderAllViews()
        assert ctk.ctkWidgetsUtils.grabWidget(self.window).save(str(Path(self.options.out, f"{name}.png")))
        if not name.startswith("failed"):
            self.assert_nothing_overlaps()
        if self.window.width > self.options.size[0] and not self.notes:
            self.notes.append(f"(the window grew to {self.window.width} pixels in {name})")

    def assert_nothing_overlaps(self):
        for holder in slicer.util.findChildren(self.panel.widget):
            if holder.isWidgetType() and holder.visible and holder.layout():
                items = map(holder.layout().itemAt, range(holder.layout().count()))
                boxes = [each.widget().geometry for each in items if each.widget() and each.widget().visible]
                assert not any(a.intersects(b) for a, b in combinations(boxes, 2)), "rows of the panel overlap"
