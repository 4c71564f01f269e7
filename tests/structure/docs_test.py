"""The manual's code is the code of compiled programs, and its links lead somewhere.

A page quotes the lines between `// [name]` and `// [/name]` in a fence that follows `<!-- snippet: FILE name -->`.
With --update, the pages are rewritten to match.
"""

import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
QUOTE = re.compile(r"(<!-- snippet: (\S+) (\S+) -->\n```\w*\n).*?(```)", re.DOTALL)


def fresh_quote(match):
    opening, source, name, closing = match.groups()
    name = re.escape(name)
    marked = re.search(rf"\[{name}\]\n(.*?)[^\n]*\[/{name}\]", (ROOT / source).read_text(), re.DOTALL)
    assert marked, f"{source} has no part named {name}"
    return opening + textwrap.dedent(re.sub(r"(?m)^ *// \[/?[\w-]+\]\n", "", marked.group(1))) + closing


for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
    text = page.read_text()
    fresh = QUOTE.sub(fresh_quote, text)
    if "--update" in sys.argv:
        page.write_text(fresh)
    else:
        assert fresh == text, f"{page.name} quotes code that has changed: run {sys.argv[0]} --update"
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\((?!\w+:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), f"{page.name} links to {target}"
