"""Small histories to search and to look back on."""

from ingestion.search.indexing import index_batch
from tests.support.pages import page


def articles(*texts, title="Norma"):
    """A page whose articles, numbered from 1, say these things. None leaves a number out."""
    return page("".join(f"<p>Art. {n}º {text}</p>" for n, text in enumerate(texts, 1) if text), title)


def catch_up():
    while index_batch():
        pass
