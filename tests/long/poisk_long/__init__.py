"""Each check is a suite of the benchmark's kind, which raises `BenchError` when it fails."""

from poisk_bench.cli import Suite

from . import cluster, kills, load

CHECKS: dict[str, Suite] = {
    "kills": kills,
    "load": load,
    "cluster": cluster,
}
