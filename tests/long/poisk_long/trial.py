"""Disturbs each job repeatedly under search load. The next run must end as a quiet one does."""

import itertools
import random
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from poisk_bench import folders, process, queries, sites
from poisk_bench.engines import Poisk
from poisk_bench.engines.poisk import Client
from poisk_bench.errors import BenchError
from poisk_bench.options import Options
from poisk_bench.report import Table, progress
from poisk_bench.sites import Site

from .jobs import JOBS, Job
from .outcome import Outcome

QUERIES = 40
PAUSE_SECONDS = 0.005

Fault = Callable[["Trial", float], bool]
"""Runs the job and strikes at that share of its way. False if the job ended all the same."""


def packages(options: Options) -> set[str]:
    return sites.packages(options.sites or ["small"])


def tables(title: str, fault: Fault, count: int, folder: Path, options: Options) -> Iterator[Table]:
    """Shares `count` faults among the jobs, which work in `folder`."""
    for name in options.sites or ["small"]:
        site = sites.prepare(name, options.cache)
        table = Table(f"{title}, on {site}")
        for job in JOBS:
            progress(f"{title} in a {job.__name__}")
            trial = Trial(job, site, replace(options, cache=folders.emptied(folder)))
            trial.suffer(fault, count // len(JOBS))
            table.add(job.__name__, {"faults": count // len(JOBS), "searches": trial.searches})
        shutil.rmtree(folder)
        yield table


class Trial:
    def __init__(self, job: Job, site: Site, options: Options) -> None:
        self.poisk = Poisk(options, job.__name__)
        self.command = job(self.poisk, site)
        self.start = shutil.copytree(self.poisk.folder, options.cache / "start", symlinks=True)
        self.queries = queries.from_pages(site, QUERIES, options.seed)
        self.searches = 0
        with self.under_load():
            self.seconds = process.measure(self.command).seconds
        self.megabytes = folders.megabytes(self.poisk.folder)
        self.expected = Outcome(self.poisk, self.queries)

    def suffer(self, fault: Fault, count: int) -> None:
        chance = random.Random(self.poisk.options.seed)
        while count > 0:
            share = chance.random()
            with self.under_load():
                if fault(self, share):
                    count -= 1
                    self.run_again()
            for difference in Outcome(self.poisk, self.queries).differences(self.expected):
                raise BenchError(f"{self.poisk.folder}, after a fault at {share:.1%}: {difference}")

    @contextmanager
    def under_load(self) -> Iterator[None]:
        """Puts the set-up back as it was before the job, and searches it during the block."""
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

    def run_again(self) -> None:
        try:
            process.output(self.command)
        except BenchError as error:
            # A migration that was killed as it printed its last words has nothing left to do.
            if "has documents already" not in str(error):
                raise
