"""Runs the module's workflows in a real 3D Slicer: `make test-desktop SLICER=/path/to/Slicer`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PATIENCE_S = 3600


def screen_size(text):
    width, height = map(int, text.split("x"))
    return width, height


def parse():
    parser = argparse.ArgumentParser(prog="python -m Testing.desktop", description=__doc__)
    parser.add_argument("slicer", help="Slicer's launcher; on macOS, Slicer.app/Contents/MacOS/Slicer")
    parser.add_argument("-k", dest="only", nargs="+", default=[""], help="only workflows with one of these in the name")
    parser.add_argument("--size", type=screen_size, default=(1440, 900), help="of the window (default: 1440x900)")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "desktop", help="for screenshots and the log")
    parser.add_argument("--install", action="store_true", help="let pip add missing packages to that Slicer")
    options = parser.parse_args()
    if not (found := shutil.which(options.slicer)):
        parser.error(f"{options.slicer!r} is not a program. Give Slicer's launcher, as in SLICER=/opt/Slicer/Slicer.")
    options.slicer, options.out = str(Path(found).absolute()), options.out.absolute()
    return options


def virtual_screen(width, height):
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        return []
    if not shutil.which("xvfb-run"):
        sys.exit("There is no display, and xvfb-run is not installed. On Debian: apt-get install xvfb xauth")
    return ["xvfb-run", "--auto-servernum", "--server-args", f"-screen 0 {width}x{height}x24 -dpi 96"]


def main():
    options = parse()
    options.out.mkdir(parents=True, exist_ok=True)
    verdicts, log = options.out / "verdicts.json", options.out / "slicer.log"
    verdicts.unlink(missing_ok=True)
    command = [
        *virtual_screen(*options.size),
        *(options.slicer, "--no-splash", "--disable-settings", "--ignore-slicerrc"),
        *("--additional-module-paths", ROOT / "CoronaryTopology", "--python-script", HERE / "start.py"),
    ]
    print(f"Slicer's output goes to {log}, and the screenshots beside it.", flush=True)
    environment = os.environ | {"CORONARY_DESKTOP": json.dumps(vars(options), default=str)}
    environment["SLICER_BACKGROUND_THREAD_PRIORITY"] = "0"  # or on Linux the whole of Slicer gets the lowest priority
    with log.open("wb") as output:
        code = subprocess.call(command, env=environment, stdout=output, stderr=output, timeout=PATIENCE_S)
    found = json.loads(verdicts.read_text(encoding="utf-8")) if verdicts.exists() else {}
    for name, verdict in found.items():
        print("FAILED" if verdict["problems"] else "passed", name, *verdict["notes"])
        for problem in verdict["problems"]:
            print(problem)
    if code or not found:
        print(f"Slicer ended with code {code}, after {len(found)} workflows. Its log says why.")
    return 1 if code or not found or any(verdict["problems"] for verdict in found.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
