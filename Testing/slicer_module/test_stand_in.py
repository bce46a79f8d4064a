"""The stand-ins must refuse what Slicer refuses, and offer no name that Slicer lacks."""

import json
import re

import pytest
import slicer
from PySide6.QtCore import Property, Signal
from PySide6.QtWidgets import QApplication

from Testing.shared_data import ROOT
from Testing.slicer_module.harness.widgets import STAND_INS

QT_EVENT_HANDLERS = {"paintEvent", "hitButton", "staticMetaObject"}


@pytest.fixture
def qt():
    import qt

    return qt


@pytest.mark.parametrize("stand_in", STAND_INS)
def test_every_name_of_a_stand_in_is_one_that_slicer_has(data, stand_in):
    classes = json.loads((data / "slicer-qt-names.json").read_text())
    lineage, name = [], stand_in.__name__
    while name in classes:
        lineage.append(classes[name])
        name = classes[name]["base"]
    qt_base = QApplication if name == "QApplication" else stand_in.__base__
    assert name == qt_base.__name__
    for member, value in vars(stand_in).items():
        kinds = {Property: ["props"], Signal: ["signals"]}.get(type(value), ["slots", "invokable"])
        real = {each for entry in lineage for kind in kinds for each in entry[kind]}
        assert member.startswith("_") or member in real | QT_EVENT_HANDLERS or hasattr(qt_base, member)


def test_the_module_uses_no_slicer_or_ctk_class_without_a_stand_in():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "CoronaryTopology").rglob("*.py"))
    used = set(re.findall(r"\b(?:ctk|qMRML|qSlicer)[A-Z]\w+", source))
    assert used
    assert used <= {each.__name__ for each in STAND_INS}


def test_a_property_hides_its_getter_and_coerces(qt):
    label, spin = qt.QLabel(), qt.QSpinBox()
    label.text, spin.value = 12, 3.9
    assert (label.text, spin.value) == ("12", 3)
    with pytest.raises(TypeError):
        label.text()


@pytest.mark.parametrize("name", ["count", "no_such_name"])
def test_a_read_only_or_unknown_name_cannot_be_assigned(qt, name):
    with pytest.raises(AttributeError):
        setattr(qt.QComboBox(), name, 1)


def test_a_wrong_signature_fails(qt):
    with pytest.raises(AssertionError, match="no signal"):
        qt.QComboBox().connect("activated(bool)", print)


def test_a_slot_gets_as_many_arguments_as_it_accepts(qt):
    button, got = qt.QPushButton(), []
    button.connect("clicked(bool)", lambda defaulted="kept": got.append(defaulted))
    button.connect("clicked(bool)", lambda: got.append("none"))
    button.click()
    assert got == [False, "none"]


def test_bytes_come_only_through_data(qt):
    with pytest.raises(TypeError):
        bytes(qt.QByteArray(b"a"))
    assert qt.QByteArray(b"a").data() == b"a"


def test_an_exception_in_a_slot_and_a_logged_error_are_both_noticed(desktop, qt):
    button = qt.QPushButton()
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    slicer.vtkMRMLMarkupsFiducialNode().GetNthControlPointLabel(5)
    logged, raised = desktop.problems()
    assert "GetNthControlPointLabel" in logged
    assert "ZeroDivisionError" in raised
