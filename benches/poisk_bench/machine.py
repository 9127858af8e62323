"""The hardware and system that the figures come from."""

import os
import platform
import re
import statistics
from pathlib import Path

from . import process


def describe() -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    empty_run = statistics.median(process.cgi(Path("/bin/true"), "", {})[0] for _ in range(100))
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "memory": f"{memory / 2**30:.0f} GiB",
        "system": f"{system}, Linux {platform.release()}",
        "load at the start": f"{os.getloadavg()[0]:.1f}",
        "CGI run of an empty program": f"{1000 * empty_run:.2f} ms",
    }
