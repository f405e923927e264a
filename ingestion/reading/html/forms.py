"""Search forms, filters and calendars, which are tools for the visitor and not what the page says."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.names import Kind
from ingestion.reading.html.page import Page, Region
from ingestion.reading.html.shapes import offers_documents, states_a_fact
from ingestion.reading.html.stamps import MONTH

CAPTION = 60  # characters of prose that one field may bring with it

_DAY_NAME = r"dom|seg|ter|qua|qui|sex|s[áa]b|sun?|mon?|tue?|wed?|thu?|fri?|sat?|[dstqmwf]"
_CALENDAR_TEXT = re.compile(
    rf"(?:\W++|(?:\d\d?|(?:19|20)\d\d|{MONTH}|{_DAY_NAME}|de|hoje|today|anterior|pr[óo]ximo|prev|next|limpar|fechar)"
    r"(?!\w))*+",
    re.IGNORECASE,
)
_MONTH_OF_DAYS = " ".join(map(str, range(1, 29)))
_COUNT = re.compile(r"\(\d[\d.]*\)")
_COUNT_NAME = re.compile(r"count|badge|qtd|total", re.IGNORECASE)


def set_forms_aside(page: Page) -> None:
    """A page that is nothing but its form keeps it as content."""
    widgets = list(_widgets(page))
    if sum(page.size(region).characters for region in widgets) >= page.size(page.root).characters:
        widgets = []
    page.set_aside(widgets + [field for field in page.fields if field.start in page.embedded.values])


def _widgets(page: Page) -> Iterator[Region]:
    form_end = taken = 0
    for region in page.regions:
        if region.start < taken or region.inline:
            continue
        if region.tag in ("form", "search") or region.kind is Kind.FILTER:
            form_end = max(form_end, region.end)
        if (
            (region.start < form_end and _is_only_fields(page, region))
            or (region.kind is Kind.FILTER and _counts_results(page, region))
            or ((region.kind is Kind.CALENDAR or region.tag == "table") and _is_calendar(page, region))
        ):
            taken = region.end
            yield region


def _is_only_fields(page: Page, region: Region) -> bool:
    """Some sites wrap the whole page in a form, and others their results: there only the fields' own blocks count."""
    size = page.size(region)
    if not size.controls or size.provisions or size.documents or offers_documents(page, region):
        return False
    if region.tag in ("td", "th") or size.characters > 3 * CAPTION * (size.controls + 1):
        return False
    inside = list(region.walk())
    if any(each.heading_level == 1 or each.kind is Kind.MAIN or _is_table_of_data(page, each) for each in inside):
        return False
    labels = [each for each in inside if each.tag in ("label", "button", "textarea")]
    controls = page.embedded.controls
    last = max([region.start, *controls[: bisect_left(controls, region.end)][-1:], *(each.end for each in labels)])
    unlabelled = size.characters - sum(page.size(label).characters for label in labels)
    return (
        unlabelled <= CAPTION * size.controls
        and page.size_between(last, region.end).prose < CAPTION // 2
        and not states_a_fact(page.opening(region).replace(BREAK, "\n"))
    )


def _is_table_of_data(page: Page, region: Region) -> bool:
    rows = region.children if region.tag == "table" else []
    filled = (row for row in rows if sum(page.size(cell).characters > 1 for cell in row.children) > 1)
    return any(not page.size(row).controls for row in filled) and not _is_calendar(page, region)


def _counts_results(page: Page, region: Region) -> bool:
    """A filter's choices, each with the number of results that it would leave."""
    size = page.size(region)
    lines = page.short_text(region, 10_000).split("\n")
    if size.files or size.provisions or max(map(len, lines)) > 2 * CAPTION or states_a_fact("\n".join(lines)):
        return False
    badges = [each for each in region.walk() if _COUNT_NAME.search(each.classes)]
    counts = sum(len(_COUNT.findall(line)) for line in lines) or sum(page.short_text(b).isdigit() for b in badges)
    return counts > 0 and counts * 2 >= max(size.links, len(lines) // 2)


def _is_calendar(page: Page, region: Region) -> bool:
    """Days that link to editions are the page's own list, unless the calendar is a field's picker."""
    size = page.size(region)
    is_named = region.kind is Kind.CALENDAR
    if not (0 if is_named else 45) < size.characters < (1500 if is_named else 200) or size.files:
        return False
    text = " ".join(" ".join(page.pieces[region.start : region.end]).replace(BREAK, " ").split())
    if not _CALENDAR_TEXT.fullmatch(text):
        return False
    days = [link for link in page.links_in(region) if link.text.isdigit()]
    leads_nowhere = all(link.href in ("", "#") or link.href.startswith("javascript:") for link in days)
    return leads_nowhere and (is_named or _MONTH_OF_DAYS in re.sub(r"\b0", "", text))
