"""How an invented site is drawn."""

from collections.abc import Mapping
from html import escape
from typing import NamedTuple

Text = tuple[str, list[str]]  # a title, and paragraphs in HTML
LISTED = 10


class Site(NamedTuple):
    root: str
    name: str
    heading: str

    def pages(self, texts: Mapping[str, Text], visits: int) -> dict[str, str]:
        """A page for each text, and one at the root that lists the latest."""
        latest = list(texts.items())[-LISTED:]
        links = "".join(f'<li><a href="{path}">{_listed(title)}</a></li>' for path, (title, _) in latest)
        bodies = {self.root: (self.heading, f"<ul>{links}</ul>")}
        bodies |= {
            path: (title, "\n".join(f"<p>{line}</p>" for line in lines)) for path, (title, lines) in texts.items()
        }
        return {path: self._page(title, body, visits) for path, (title, body) in bodies.items()}

    def _page(self, title: str, body: str, visits: int) -> str:
        """The visit counter changes on every request, as on real portals, and must raise no alert."""
        return f"""<!doctype html>
<html lang="pt-BR"><head><meta charset="utf-8"><title>{escape(title)}</title>
<style>body {{ font: 18px/1.5 serif; max-width: 42em; margin: 2em auto; padding: 0 1em }}</style></head>
<body><nav><a href="{self.root}">{escape(self.name)}</a></nav>
<main><h1>{escape(title)}</h1>
{body}
</main>
<footer>Município e leis fictícios, para a demonstração do DATTA. Visitas: {visits}</footer></body></html>
"""


def _listed(title: str) -> str:
    """A list is no norm, and on this address nothing else says that its laws are not federal."""
    return escape(title.replace("Lei nº", "Lei municipal nº"))
