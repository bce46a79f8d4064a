"""Stand-ins for the Slicer and CTK classes that the module uses. Each public name is checked against the real class."""

from PySide6.QtCore import Property, QObject, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QHBoxLayout,
    QStyle,
    QStyleOptionButton,
    QStylePainter,
    QToolBar,
    QWidget,
)


def _stored(kind, name, default, then=lambda self: None):
    def write(self, value):
        setattr(self, f"_{name}", value)
        then(self)

    return Property(kind, lambda self: getattr(self, f"_{name}", default), write)


class qMRMLNodeComboBox(QWidget):
    nodeActivated = Signal(object)
    nodeTypes = _stored("QStringList", "nodeTypes", [])
    showChildNodeTypes = _stored(bool, "showChildNodeTypes", True)
    noneEnabled = _stored(bool, "noneEnabled", False)
    noneDisplay = _stored(str, "noneDisplay", "None")
    addEnabled = _stored(bool, "addEnabled", True)
    removeEnabled = _stored(bool, "removeEnabled", True)

    def __init__(self):
        super().__init__()
        self._scene, self._nodes, self._box = None, [], QComboBox()
        self._box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._box.activated.connect(lambda: self.nodeActivated.emit(self.currentNode()))
        QHBoxLayout(self).addWidget(self._box)
        self.layout().setContentsMargins(0, 0, 0, 0)

    def setMRMLScene(self, scene):
        self._scene = scene
        self._list_nodes()

    def currentNode(self):
        return self._nodes[self._box.currentIndex()] if self._nodes else None

    def setCurrentNode(self, node):
        self._list_nodes()
        self._box.setCurrentIndex(self._nodes.index(node))
        if node is not None:  # the real one selects by sending itself the Enter key
            self.nodeActivated.emit(node)

    def _list_nodes(self):
        """With no scene it lists nothing, as the real one does."""
        current = self.currentNode()
        nodes = [node for node in (self._scene.GetNodes() if self._scene else ()) if self._accepts(node)]
        self._nodes = [None] * self.noneEnabled + nodes
        self._box.clear()
        self._box.addItems([node.GetName() if node else self.noneDisplay for node in self._nodes])
        self._box.setCurrentIndex(self._nodes.index(current) if current in self._nodes else 0)

    def _accepts(self, node):
        exact = node.GetClassName() in self.nodeTypes
        return not node.GetHideFromEditors() and (
            exact or (self.showChildNodeTypes and any(map(node.IsA, self.nodeTypes)))
        )


class ctkCollapsibleButton(QAbstractButton):
    _HEADER = 24
    collapsedHeight = _stored(int, "collapsedHeight", 14)
    collapsed = _stored(bool, "collapsed", False, lambda self: self._fold())

    def __init__(self):
        super().__init__()
        self.setContentsMargins(0, self._HEADER, 0, 0)
        self.clicked.connect(lambda: self.setProperty("collapsed", not self.collapsed))

    def hitButton(self, position):
        return position.y() < self._HEADER

    def paintEvent(self, event):
        option = QStyleOptionButton()
        option.initFrom(self)
        option.rect.setHeight(self._HEADER)
        painter = QStylePainter(self)
        painter.drawControl(QStyle.CE_PushButtonBevel, option)
        painter.drawText(option.rect, Qt.AlignVCenter, f"  {'▸' if self.collapsed else '▾'}  {self.text()}")

    def _fold(self):
        self.setMinimumHeight(self._HEADER * self.collapsed)
        self.setMaximumHeight(self._HEADER if self.collapsed else 1 << 20)


class qSlicerApplication(QObject):
    startupCompleted = Signal()
    majorVersion = _stored(int, "majorVersion", 5)
    minorVersion = _stored(int, "minorVersion", 12)
    temporaryPath = _stored(str, "temporaryPath", "")

    def __init__(self, application, logic, settings):
        super().__init__()
        self._application, self._logic, self._settings = application, logic, settings

    def applicationLogic(self):
        return self._logic

    def layoutManager(self):
        return None

    def userSettings(self):
        return self._settings

    def processEvents(self):
        self._application.processEvents()


class qSlicerModuleSelectorToolBar(QToolBar):
    moduleSelected = Signal(str)


class qSlicerScriptedLoadableModule(QObject):
    title = _stored(str, "title", "")
    helpText = _stored(str, "helpText", "")
    acknowledgementText = _stored(str, "acknowledgementText", "")
    categories = _stored("QStringList", "categories", [])
    contributors = _stored("QStringList", "contributors", [])
    dependencies = _stored("QStringList", "dependencies", [])
    icon = _stored(QIcon, "icon", QIcon())


STAND_INS = (
    qMRMLNodeComboBox,
    ctkCollapsibleButton,
    qSlicerApplication,
    qSlicerModuleSelectorToolBar,
    qSlicerScriptedLoadableModule,
)
