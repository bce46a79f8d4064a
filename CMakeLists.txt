cmake_minimum_required(VERSION 3.20.6...3.28 FATAL_ERROR)

project(CoronaryTopology)

set(EXTENSION_CONTRIBUTORS "The CoronaryTopology developers")
set(EXTENSION_DESCRIPTION "Shows where a segmented coronary tree is broken, and what that does to FFR. Research software, not a medical device.")
set(EXTENSION_DEPENDS PyTorch)

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(CoronaryTopology)

# Called from here, so that the library and Resources are installed beside the module.
# From the module's folder, paths that start with ../ would build and then be missing from the install.
file(GLOB_RECURSE library_scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS CoronaryTopologyLib/*.py)
file(GLOB_RECURSE resources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS CoronaryTopologyLib/* Resources/*)
list(FILTER resources EXCLUDE REGEX "\\.pyc?$")
slicerMacroBuildScriptedModule(NAME CoronaryTopologyLib SCRIPTS ${library_scripts} RESOURCES ${resources})

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
