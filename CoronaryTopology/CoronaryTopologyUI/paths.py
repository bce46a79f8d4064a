"""Where the module's files are. The library and Resources share a folder, in a checkout and once installed."""

from pathlib import Path

import CoronaryTopologyLib

MODULE_FOLDER = Path(__file__).resolve().parents[1]
LIBRARY_PARENT = Path(CoronaryTopologyLib.__file__).resolve().parents[1]
ICON = LIBRARY_PARENT / "Resources" / "Icons" / "CoronaryTopology.svg"
