from ingestion.diff.aside import aside_changes
from ingestion.diff.links import link_changes, split_replaced_entries
from ingestion.diff.model import Difference, Kind, ProvisionChange
from ingestion.diff.provisions import provision_changes, whole_document
from ingestion.diff.summary import count, shorten, summarise, with_revocation
from ingestion.diff.words import differs_in_word_breaks
from ingestion.reading.model import Reading

UNCHANGED = Difference(changed=False, summary="Sem mudanças")
ONLY_MINOR = "Sem mudanças no conteúdo; há mudanças menores"
_WITH_OPTIONAL_LINKS = ("pdf", "docx", "odt", "rtf", "xlsx", "ods", "pptx")


def compare(old: Reading | None, new: Reading | None) -> Difference:
    """Say what changed; None stands for a document that did not exist, or no longer does."""
    if old is None:
        return UNCHANGED if new is None else _whole(new, Kind.ADDED)
    if new is None:
        return _whole(old, Kind.REMOVED)
    if old.unreadable or new.unreadable:
        return _by_bytes(old, new)
    is_reordered = old.unordered_fingerprint and old.unordered_fingerprint == new.unordered_fingerprint
    difference = UNCHANGED if is_reordered else _of_content(old, new)
    if aside := tuple(aside_changes(old.aside, new.aside)):
        return difference._replace(aside=aside, summary=difference.summary if difference.changed else ONLY_MINOR)
    return difference


def _of_content(old: Reading, new: Reading) -> Difference:
    provisions = provision_changes(old.provisions, new.provisions)
    if "pdf" in (old.format, new.format):
        provisions = [change for change in provisions if not _is_typesetting(change)]
    links = link_changes(old.links, new.links, is_text_same=not provisions)
    if old.format != new.format:  # each format keeps its pictures in its own way, if it shows them at all
        links = [link for link in links if not link.is_image]
    if not provisions and (old.format in _WITH_OPTIONAL_LINKS or new.format in _WITH_OPTIONAL_LINKS):
        # Saving or printing a file anew may add or lose its hyperlinks, but never points one elsewhere.
        links = [link for link in links if link.is_image or (link.old and link.new)]
    if not provisions and not links:
        return UNCHANGED
    provisions = split_replaced_entries(provisions, links)
    summary = with_revocation(summarise(provisions, links), old.provisions, new.provisions)
    return Difference(True, summary, tuple(provisions), tuple(links))


def _is_typesetting(change: ProvisionChange) -> bool:
    return change.kind is Kind.MODIFIED and differs_in_word_breaks(change.old, change.new)


def _whole(reading: Reading, kind: Kind) -> Difference:
    provisions = whole_document(reading.provisions, kind)
    old, new = ([], reading.links) if kind is Kind.ADDED else (reading.links, [])
    summary = "Documento novo" if kind is Kind.ADDED else "Documento removido"
    if reading.unreadable:
        summary += f", sem texto legível: {reading.unreadable}"
    elif articles := {change.article for change in provisions if change.article}:
        summary += f", com {count(len(articles), 'artigo')}"
    summary = with_revocation(summary, [], reading.provisions)
    return Difference(True, shorten(summary), tuple(provisions), tuple(link_changes(old, new, is_text_same=False)))


def _by_bytes(old: Reading, new: Reading) -> Difference:
    if old.fingerprint == new.fingerprint:
        return UNCHANGED
    side, reason = ("nova", new.unreadable) if new.unreadable else ("anterior", old.unreadable)
    return Difference(True, shorten(f"O arquivo mudou, mas o texto da versão {side} não pôde ser lido: {reason}"))
