"""What a page's markup says about its nature, for telling documents from block and login pages."""

import re

from ingestion.reading.html.links import refreshes
from ingestion.reading.html.page import ASIDE, Page
from ingestion.reading.html.tree import Tags
from ingestion.reading.model import ASKS_PASSWORD, CHALLENGES, SCRIPTED, TRACES_REQUEST

_CHALLENGE = re.compile(r"captcha|challenge|turnstile", re.IGNORECASE)
_REQUEST_TRACE = re.compile(
    r"\b(?:(?:ray|support|incident|event|attack) id(?: is)?|reference|(?:id|c[óo]digo) d[eoa] "
    r"(?:suporte|incidente|bloqueio))\W+(?=[a-z.-]*\d)[\da-f.-]{10,}",
    re.IGNORECASE,
)


def traits_of(page: Page, tags: Tags, whole_text: str) -> frozenset[str]:
    """`whole_text` is that of a short page before anything was set aside."""
    if page.size(page.root).provisions:
        return frozenset()
    scripts = tags["script"]
    names = [script.get("src", "") for script in scripts] + [form.get("id", "") for form in tags["form"]]
    reloads = any("=" not in content for content in refreshes(tags))
    found = {
        SCRIPTED: bool(scripts),
        ASKS_PASSWORD: any(page.ranks[at] != ASIDE for at in page.embedded.passwords),
        CHALLENGES: reloads or any(map(_CHALLENGE.search, names)),
        TRACES_REQUEST: len(page.targets) < 5 and bool(_REQUEST_TRACE.search(whole_text)),
    }
    return frozenset(trait for trait, is_present in found.items() if is_present)
