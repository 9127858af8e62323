"""Each check is a suite of the benchmark's kind, which raises `BenchError` when it fails."""

from poisk_bench.cli import Suite

from . import kills

CHECKS: dict[str, Suite] = {
    "kills": kills,
}
