"""`kill -9` at random moments."""

import subprocess
from collections.abc import Iterator
from signal import SIGKILL

from poisk_bench import process
from poisk_bench.options import Options
from poisk_bench.report import Table

from .trial import Trial, tables
from .trial import packages as packages

KILLS = 100


def run(options: Options) -> Iterator[Table]:
    return tables("kill -9", kill, KILLS, options.cache / "kills", options)


def kill(trial: Trial, share: float) -> bool:
    with subprocess.Popen(trial.command, stdout=subprocess.DEVNULL) as job:
        try:
            job.wait(share * trial.seconds)
        except subprocess.TimeoutExpired:
            job.kill()
    if job.returncode not in (0, -SIGKILL):
        raise process.failure(trial.command, "")
    return job.returncode != 0
