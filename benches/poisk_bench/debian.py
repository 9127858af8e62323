"""What Debian's packages have put on this machine."""

import subprocess
from collections.abc import Iterable

from .errors import BenchError


def versions(packages: Iterable[str]) -> dict[str, str]:
    """The version of each package. Fails with the command that installs the missing ones."""
    wanted = sorted(packages)
    fields = "${Package} ${Version} ${db:Status-Status}\n"
    command = ["dpkg-query", "--show", "--showformat", fields, *wanted]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except FileNotFoundError:
        raise BenchError("the sites and the peers are Debian's packages: run on Debian") from None
    rows = (line.split() for line in listing.splitlines())
    installed = {row[0]: row[1] for row in rows if row[-1] == "installed"}
    if missing := [package for package in wanted if package not in installed]:
        raise BenchError(f"packages are missing. As root, run: apt-get install {' '.join(missing)}")
    return installed
