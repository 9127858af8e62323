"""`kill -9` at random moments, under search load. The next run must end as an undisturbed one."""

import itertools
import random
import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from signal import SIGKILL

from poisk_bench import folders, process, queries, sites
from poisk_bench.engines import Poisk
from poisk_bench.engines.poisk import Client
from poisk_bench.errors import BenchError
from poisk_bench.options import Options
from poisk_bench.process import Command
from poisk_bench.queries import Query
from poisk_bench.report import Table, progress
from poisk_bench.sites import Site

from .jobs import JOBS, Job
from .outcome import Outcome

KILLS = 100
QUERIES = 40
PAUSE_SECONDS = 0.005


def packages(options: Options) -> set[str]:
    return sites.packages(options.sites or ["small"])


def run(options: Options) -> Iterator[Table]:
    for name in options.sites or ["small"]:
        site = sites.prepare(name, options.cache)
        table = Table(f"kill -9 on {site}")
        for job in JOBS:
            progress(f"killing a {job.__name__}")
            table.add(job.__name__, kill_often(job, site, options))
        yield table


def kill_often(job: Job, site: Site, options: Options) -> dict[str, int]:
    scratch = folders.emptied(options.cache / "kills")
    poisk = Poisk(replace(options, cache=scratch), job.__name__)
    command = job(poisk, site)
    start = shutil.copytree(poisk.folder, scratch / "start", symlinks=True)
    trial = Trial(poisk, command, start, queries.from_pages(site, QUERIES, options.seed))

    with trial.under_load():
        seconds = process.measure(command).seconds
    expected, chance, kills = Outcome(poisk, trial.queries), random.Random(options.seed), 0
    while kills < KILLS // len(JOBS):
        moment = chance.uniform(0, seconds)
        with trial.under_load():
            if was_killed := trial.kill_after(moment):
                kills += 1
                trial.run_again()
        if difference := next(Outcome(poisk, trial.queries).differences(expected), None):
            when = f"killed after {moment:.3f} s" if was_killed else "that ran to its end"
            raise BenchError(f"a {job.__name__} {when} differs, in {poisk.folder}: {difference}")
    shutil.rmtree(scratch)
    return {"kills": kills, "searches meanwhile": trial.searches}


@dataclass
class Trial:
    poisk: Poisk
    command: Command
    start: Path
    """A copy of the set-up before the job."""
    queries: Sequence[Query]
    searches: int = 0

    @contextmanager
    def under_load(self) -> Iterator[None]:
        """Puts the set-up back, and searches it until the end of the block."""
        shutil.rmtree(self.poisk.folder)
        shutil.copytree(self.start, self.poisk.folder, symlinks=True)
        over = threading.Event()
        with self.poisk.serve() as client, ThreadPoolExecutor() as thread:
            load = thread.submit(self.search, client, over)
            try:
                yield
            finally:
                over.set()
            load.result()

    def search(self, client: Client, over: threading.Event) -> None:
        """Served and as CGI, in turn. Only a set-up that has never had an index may fail."""
        has_index = (self.start / "poisk.db.index").exists()
        for query in itertools.cycle(self.queries):
            if over.wait(PAUSE_SECONDS):
                break
            try:
                client.page(query)
            except BenchError:
                if has_index:
                    raise
            else:
                has_index = True
                self.poisk.cgi_page(query)
                self.searches += 2

    def kill_after(self, seconds: float) -> bool:
        """False if the job ended sooner."""
        with subprocess.Popen(self.command, stdout=subprocess.DEVNULL) as job:
            try:
                job.wait(seconds)
            except subprocess.TimeoutExpired:
                job.kill()
        if job.returncode not in (0, -SIGKILL):
            raise process.failure(self.command, "")
        return job.returncode != 0

    def run_again(self) -> None:
        try:
            process.output(self.command)
        except BenchError as error:
            # A migration that was killed as it printed its last words has nothing left to do.
            if "has documents already" not in str(error):
                raise
