"""Running a study's jobs: in turn on this machine, or all at once on Slurm."""

import getpass
import hashlib
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

import submitit
from submitit.core.utils import FailedJobError

from CoronaryTopologyLib.errors import InputError
from CoronaryTopologyLib.report.console import console, warn

from .job import StudyJob

_TIME_OUTS = 50  # how often a job may reach its time limit and resume
_YEAR_MIN = 365 * 24 * 60


def run_in_turn(jobs: list[StudyJob], logs: Path | None) -> list[str]:
    """With `logs`, through submitit's local executor. Returns the runs that failed; the others go on without them."""
    failed: list[str] = []
    for number, job in enumerate(jobs, 1):
        console.print(f"Run {number} of {len(jobs)}: {job.run.name}", style="bold")
        try:
            if job.run.baseline in failed:
                raise InputError("Its baseline failed.")
            if logs:
                _run_locally(job, logs)
            else:
                job()
        except InputError as error:
            warn(f"{job.run.name} failed. {error}")
            failed.append(job.run.name)
    return failed


def _run_locally(job: StudyJob, logs: Path) -> None:
    executor = submitit.LocalExecutor(logs)
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES")  # submitit would hide them all
    setup = "unset CUDA_VISIBLE_DEVICES" if gpus is None else f"export CUDA_VISIBLE_DEVICES={shlex.quote(gpus)}"
    executor.update_parameters(timeout_min=_YEAR_MIN, stderr_to_stdout=True, setup=[setup])
    submitted = executor.submit(job)
    if submitted.exception():
        raise InputError(f"The cause is in {submitted.paths.stdout}.")


def check_slurm(parameters: dict[str, Any], logs: Path) -> None:
    if not all(map(shutil.which, ("sbatch", "srun", "squeue"))):
        raise InputError(
            "Slurm's sbatch, srun and squeue are not all here. Leave out --executor to run on this machine."
        )
    if not isinstance(parameters.get("time"), int):
        raise InputError(
            "[slurm] needs a time, as a whole number of minutes; submitit's default of 5 would never finish an epoch."
        )
    _slurm_executor(parameters, logs)


def submit_to_slurm(jobs: list[StudyJob], parameters: dict[str, Any], logs: Path) -> None:
    """A fine-tune waits in the queue for its baseline. A run that is already there is not submitted again."""
    study = hashlib.sha256(bytes(logs)).hexdigest()[:8]
    queued = _queued_jobs()
    for job in jobs:
        name = f"{job.run.name}@{study}"
        if name not in queued:
            own: dict[str, Any] = {"job_name": name}
            if baseline := queued.get(f"{job.run.baseline}@{study}"):
                extras = {"kill-on-invalid-dep": "yes"} | parameters.get("additional_parameters", {})
                own |= {"dependency": f"afterok:{baseline}", "additional_parameters": extras}
            try:
                queued[name] = _slurm_executor(parameters | own, logs).submit(job).job_id
            except FailedJobError as error:
                raise InputError(f"Slurm refused {job.run.name}; check [slurm] in the settings. {error}") from error
        console.print(f"{job.run.name} is Slurm's job {queued[name]}.")


def _slurm_executor(parameters: dict[str, Any], logs: Path) -> submitit.SlurmExecutor:
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_TIME_OUTS)
    try:
        executor.update_parameters(**{"stderr_to_stdout": True} | parameters)
    except (ValueError, TypeError) as error:
        raise InputError(f"[slurm] is not understood. {error}") from error
    return executor


def _queued_jobs() -> dict[str, str]:
    command = ["squeue", "--noheader", "--user", getpass.getuser(), "--format", "%i %j"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(f"Cannot tell which runs are already queued: squeue says {answer.stderr.strip()!r}.")
    return {name: number for number, _, name in (line.strip().partition(" ") for line in answer.stdout.splitlines())}
