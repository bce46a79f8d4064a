"""A strict stand-in for PythonQt, over PySide6: what would fail in Slicer, or be swallowed there, fails here."""

import inspect
import traceback
from enum import Enum
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets
from shiboken6 import Shiboken

slot_errors = []
"""PythonQt prints an exception in a slot and carries on. The tests fail on any that is recorded here."""

_COERCIONS = {"QString": str, "int": int, "double": float, "bool": bool}


class Proxy:
    """A Qt object whose names resolve through its meta-object first, as in PythonQt."""

    def __init__(self, target):
        vars(self)["_target"] = target

    def __getattr__(self, name):
        if found := self._property(name):
            return wrap(found.read(self._target))
        attribute = getattr(self._target, name)
        if name.startswith("_") or isinstance(attribute, QtCore.SignalInstance):
            raise AttributeError(f"{name} is private, or a signal to connect by its signature")
        return wrap(attribute)

    def __setattr__(self, name, value):
        found = self._property(name)
        if not found or not found.isWritable():
            raise AttributeError(f"{type(self._target).__name__} has no writable property {name!r}")
        if not found.write(self._target, _COERCIONS.get(found.typeName(), unwrap)(value)):
            raise AttributeError(f"Property {name!r} does not accept {value!r}")

    def connect(self, signature, slot):
        # PySide carries a VTK object as a Python one.
        declared = signature.replace("vtkMRMLNode*", "PyObject")
        if "PyObject" in signature or self._target.metaObject().indexOfSignal(declared) < 0:
            raise AssertionError(f"{type(self._target).__name__} has no signal {signature}")
        parameters = inspect.signature(slot).parameters.values()
        accepted = None if any(each.kind is each.VAR_POSITIONAL for each in parameters) else len(parameters)

        def call(*arguments):
            try:
                slot(*map(wrap, arguments[:accepted]))
            except Exception:  # noqa: BLE001
                slot_errors.append(traceback.format_exc())

        return bool(QtCore.QObject.connect(self._target, QtCore.SIGNAL(declared), call))

    def _property(self, name):
        if isinstance(self._target, QtCore.QObject):
            meta = self._target.metaObject()
            if (index := meta.indexOfProperty(name)) >= 0:
                return meta.property(index)
        return None


class Callable:
    """A Qt class, namespace or method."""

    def __init__(self, target):
        self._target = target

    def __call__(self, *arguments):
        return wrap(self._target(*map(unwrap, arguments)))

    def __getattr__(self, name):
        found = getattr(self._target, name)
        if isinstance(found, type) and issubclass(found, Enum):
            raise AttributeError(f"Qt 5 has no scoped enumeration {name}")
        return wrap(found)


def wrap(value):
    if isinstance(value, Shiboken.Object):
        return Proxy(value)
    if isinstance(value, type) or inspect.isroutine(value):
        return Callable(value)
    return value


def unwrap(value):
    """The PySide object, for tests that act as the user does."""
    return vars(value)["_target"] if isinstance(value, Proxy | Callable) else value


def qt_module():
    def find(name):
        for library in (QtCore, QtGui, QtWidgets):
            if name.startswith("Q") and hasattr(library, name):
                return wrap(getattr(library, name))
        raise AttributeError(name)

    module = ModuleType("qt")
    module.__getattr__ = find
    return module
