import shutil
import subprocess
import sys

import pytest

from Testing.shared_data import ROOT

# What Slicer's macros do with their arguments: each file lands at its relative path, in one folder for all modules.
SLICER_CONFIG = """
set(Slicer_USE_FILE ${CMAKE_CURRENT_LIST_DIR}/nothing.cmake)
set(Slicer_EXTENSION_GENERATE_CONFIG ${Slicer_USE_FILE})
set(Slicer_EXTENSION_CPACK ${Slicer_USE_FILE})
set(BUILD_TESTING ON)
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(ARG "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  add_custom_target(Compile${ARG_NAME}PythonFiles)
  foreach(file ${ARG_SCRIPTS} ${ARG_RESOURCES})
    get_filename_component(folder ${file} DIRECTORY)
    install(FILES ${file} DESTINATION qt-scripted-modules/${folder})
  endforeach()
endfunction()
function(slicer_add_python_unittest)
  file(WRITE ${CMAKE_BINARY_DIR}/registered-test "${ARGN}")
endfunction()
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if shutil.which("cmake") is None:
        pytest.skip("no cmake on PATH")
    folder = tmp_path_factory.mktemp("extension")
    (folder / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    (folder / "nothing.cmake").touch()
    for arguments in (
        ["-S", ROOT, "-B", "build", f"-DSlicer_DIR={folder}"],
        ["--install", "build", "--prefix", folder],
    ):
        subprocess.run(["cmake", *arguments], cwd=folder, check=True, capture_output=True)
    return folder


def files_in(folder, relative_to):
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(relative_to).as_posix() for path in found}


def test_cmake_installs_every_file_of_the_module_the_library_and_resources(built):
    module, installed = ROOT / "CoronaryTopology", built / "qt-scripted-modules"
    wanted = (
        files_in(module, module) | files_in(ROOT / "CoronaryTopologyLib", ROOT) | files_in(ROOT / "Resources", ROOT)
    )
    assert files_in(installed, installed) == wanted - {"CMakeLists.txt"}
    assert [path.name for path in installed.glob("*.py")] == ["CoronaryTopology.py"]  # each would load as a module
    assert (built / "build" / "registered-test").read_text() == "SCRIPT;CoronaryTopology.py"


def test_the_installed_extension_passes_its_self_test_on_its_own_files(built, tmp_path):
    script = """
import pathlib, sys
from Testing.slicer_module.harness import application
desktop = application.start(pathlib.Path(sys.argv[1]))
for name in [name for name in sys.modules if name.startswith("CoronaryTopologyLib")]:
    del sys.modules[name]
application.load_module(pathlib.Path(sys.argv[2])).CoronaryTopologyTest().test_phantom()
from CoronaryTopologyUI.paths import ICON
print(ICON, ICON.is_file(), desktop.problems())
"""
    installed = built / "qt-scripted-modules"
    command = [sys.executable, "-B", "-c", script, tmp_path, installed / "CoronaryTopology.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == [f"{installed}/Resources/Icons/CoronaryTopology.svg True []"], done.stderr
