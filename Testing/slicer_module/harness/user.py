"""Acts on the panel's widgets as a user does, with mouse and keyboard events, and reads what they show."""

import time
from unittest.mock import patch

import psutil
import slicer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from .pythonqt import slot_errors, unwrap, wrap
from .widgets import ctkCollapsibleButton

PATIENCE_S = 180


def workers():
    """The process IDs of each launcher and then its interpreter."""
    found = (each for each in psutil.Process().children(recursive=True) if each.status() != psutil.STATUS_ZOMBIE)
    return [str(each.pid) for each in found if "serve.py" in str(each.cmdline())]


class User:
    def __init__(self, module, *, live=False):
        slicer.app.userSettings().setValue("CoronaryTopology/Live", None if live else "off")
        holder = QWidget()
        QVBoxLayout(holder)
        self.window = QScrollArea(widgetResizable=True)
        self.window.setWidget(holder)
        self.window.resize(480, 1100)
        self.module_widget = module.CoronaryTopologyWidget(wrap(holder))
        self.module_widget.setup()
        self.module_widget.enter()
        self.window.show()
        self.panel = self.module_widget.panel
        self.results = self.panel.results

    def leave(self):
        """The worker stays for the next test, as it does for the next case."""
        self.panel.close()
        self.window.close()

    def pause(self):
        """Long enough for the panel to notice a change in the scene."""
        QTest.qWait(130)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, "the work did not end"
            QTest.qWait(10)

    def wait(self):
        self.wait_until(lambda: not (self.sees(self.panel.progress.bar) or self.panel.logic.work.renewing))

    def sees(self, widget):
        return unwrap(widget).isVisible()

    def reach(self, widget):
        """Opens the tab or the collapsed section that holds it."""
        target = ancestor = unwrap(widget)
        while ancestor := ancestor.parentWidget():
            if isinstance(ancestor, QTabWidget):
                pages = (ancestor.widget(n) for n in range(ancestor.count()))
                ancestor.setCurrentWidget(next(page for page in pages if page is target or page.isAncestorOf(target)))
            if isinstance(ancestor, ctkCollapsibleButton) and ancestor.collapsed:
                ancestor.click()
        QApplication.processEvents()
        assert target.isVisible()
        assert target.isEnabled()
        return target

    def press(self, action, *, wait=True):
        QTest.mouseClick(self.reach(action.button), Qt.LeftButton)
        if wait:
            self.wait()

    def press_and_pick(self, action, *paths):
        """For a button that opens a file dialog. PythonQt's getOpenFileName returns the name alone."""

        answers = list(paths)

        def answer(parent, title, folder, kinds=""):
            return str(answers.pop(0))

        with patch.multiple(QFileDialog, getExistingDirectory=answer, getOpenFileName=answer, getSaveFileName=answer):
            self.press(action)

    def toggle(self, box):
        target = self.reach(box)
        QTest.keyClick(target, Qt.Key_Space)

    def choose(self, widget, text):
        """In a combo box or a node selector."""
        target = self.reach(widget)
        if not isinstance(target, QComboBox):
            target._list_nodes()  # the real selector follows the scene by itself
            target = target.findChild(QComboBox)
        index = target.findText(text)
        assert index >= 0, f"{text!r} is not among {self.options(target)}"
        target.setCurrentIndex(index)
        target.activated.emit(index)

    def options(self, box):
        return [unwrap(box).itemText(n) for n in range(unwrap(box).count())]

    def choose_masks(self, **nodes):
        for role, node in nodes.items():
            selector = self.panel.inputs.rows[role].node
            self.choose(selector, node.GetName() if node else selector.noneDisplay)

    def evaluate(self, **nodes):
        self.choose_masks(**nodes)
        self.press(self.panel.evaluating.evaluate)
        assert self.status == "", self.panel.progress.log.plainText + "".join(slot_errors)

    @property
    def status(self):
        return self.panel.progress.status.text

    @property
    def out_of_date(self):
        self.pause()
        return self.sees(self.panel.progress.notice)

    @property
    def findings(self):
        listed = unwrap(self.results.findings.list)
        return [listed.item(row).text() for row in range(listed.count())]

    def lists_first(self, title, artery):
        return self.findings[0].startswith(title) and artery in self.findings[0]

    def click_finding(self, row):
        listed = self.reach(self.results.findings.list)
        QTest.mouseClick(listed.viewport(), Qt.LeftButton, pos=listed.visualItemRect(listed.item(row)).center())

    def read(self, table):
        """{row: {column: text}}"""
        shown = unwrap(table.widget)
        return {
            shown.verticalHeaderItem(row).text(): {
                shown.horizontalHeaderItem(column).text(): shown.item(row, column).text()
                for column in range(shown.columnCount())
            }
            for row in range(shown.rowCount())
        }

    def save_and_reopen(self, path):
        assert slicer.mrmlScene.WriteToMRB(str(path))
        slicer.mrmlScene.Clear()
        self.wait_until(lambda: not self.results.tabs.isTabEnabled(1))
        assert slicer.mrmlScene.ReadFromMRB(str(path))
        self.pause()
