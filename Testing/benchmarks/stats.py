"""training.stats as a whole process, on a simulated table of the paper's size."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from Testing.simulated_cohort import simulated_rows


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    rows = simulated_rows(0, odds_ratio=0.8)
    with TemporaryDirectory() as scratch:
        table = Path(scratch) / "cases.csv"
        rows.to_csv(table, index=False)
        whole = seconds("-m", "training.stats", table, "--compare", table, "--out", Path(scratch) / "out")
    imports = seconds("-c", "import matplotlib.figure, statsmodels.api")
    print(f"{len(rows):,} rows: {whole:.1f} s, {whole / imports:.1f} times the import of statsmodels and matplotlib.")


if __name__ == "__main__":
    main()
