"""Each check is a suite of the benchmark's kind, which raises `BenchError` when it fails."""

from poisk_bench.cli import Suite

from . import cluster, disk, fuzz, installing, kills, load

CHECKS: dict[str, Suite] = {
    "kills": kills,
    "disk": disk,
    "fuzz": fuzz,
    "installing": installing,
    "load": load,
    "cluster": cluster,
}
