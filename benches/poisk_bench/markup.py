"""Just enough HTML for generated manuals, and quick enough for thousands of pages."""

import html
import re

HIDDEN = re.compile(r"<(head|script|style)\b.*?</\1>|<!--.*?-->", re.DOTALL)
TAG = re.compile(r"<[^>]*>")
TITLE = re.compile(r"<title>(.*?)</title>", re.DOTALL)


def text(markup: str) -> str:
    return " ".join(html.unescape(TAG.sub(" ", HIDDEN.sub(" ", markup))).split())


def title(page: str) -> str:
    found = TITLE.search(page)
    return text(found[1]) if found else ""
