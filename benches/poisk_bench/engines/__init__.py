"""The engines, each set up as its own manual advises."""

from ..options import Options
from .base import Engine
from .omega import Omega
from .poisk import Poisk
from .sphinx import Sphinx

__all__ = ["NAMES", "Engine", "Omega", "Poisk", "Sphinx", "chosen", "packages"]

KINDS: list[type[Engine]] = [Poisk, Sphinx, Omega]
NAMES = [kind.name for kind in KINDS]


def chosen(options: Options, corpus: str) -> list[Engine]:
    return [kind(options, corpus) for kind in KINDS if kind.name in options.engines]


def packages(options: Options) -> set[str]:
    return {package for kind in KINDS if kind.name in options.engines for package in kind.packages}
