"""A disk that fills at random points of each job."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from poisk_bench import process
from poisk_bench.options import Options
from poisk_bench.report import Table

from .trial import Trial, tables
from .trial import packages as packages

FAULTS = 40
NAMES_THE_CAUSE = re.compile("disk is full|No space left")


def run(options: Options) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as disk:
        process.output(["mount", "--types=tmpfs", "disk", disk])
        try:
            yield from tables("a full disk", fill, FAULTS, Path(disk) / "jobs", options)
        finally:
            process.output(["umount", disk])


def fill(trial: Trial, share: float) -> bool:
    disk = trial.poisk.options.cache.parent
    # The search load may write its queries meanwhile, and a disk can't shrink below what it holds.
    room = os.sysconf("SC_PAGE_SIZE") + int(share * trial.megabytes * 1e6)
    usual = shutil.disk_usage(disk)
    resize(disk, usual.used + room)
    job = subprocess.run(trial.command, capture_output=True, text=True, check=False)
    resize(disk, usual.total)
    is_clear = NAMES_THE_CAUSE.search(job.stderr) and str(trial.poisk.folder) in job.stderr
    if job.returncode != 0 and not (job.returncode == 1 and is_clear):
        raise process.failure(trial.command, f"exit code {job.returncode}\n{job.stderr}")
    return job.returncode != 0


def resize(disk: Path, size: int) -> None:
    process.output(["mount", f"--options=remount,size={size}", disk])
