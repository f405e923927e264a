"""Signs in what a region holds, whatever it is called."""

import re
from bisect import bisect_left
from functools import lru_cache

from ingestion.reading.html.links import is_part
from ingestion.reading.html.page import Page, Region, Size
from ingestion.reading.wording import ACT_NAME, ACT_STATUS, ACT_TITLE, states_terms

_HOME = r"in[íi]cio|home(?:page)?|p[áa]gina (?:inicial|principal)|principal"
_HOME_LINK = re.compile(_HOME, re.IGNORECASE)
_SITE_LINK = re.compile(
    _HOME + r"|contatos?|fale conosco|ouvidoria|mapa do (?:site|portal)|acessibilidade|alto contraste|institucional"
    r"|quem somos|sobre|not[íi]cias|imprensa|transpar[êe]ncia|acesso [àa] informa[çc][ãa]o|perguntas frequentes|ajuda"
    r"|pesquisa|buscar?|entrar|login|webmail|intranet|(?:pol[íi]tica de )?privacidade|termos de uso|ir para .{1,20}"
    r"|facebook|twitter|instagram|youtube|linkedin|whatsapp|about(?: us)?|contact(?: us)?|site ?map|search|news",
    re.IGNORECASE,
)
_FACT = re.compile(
    r"R\$ ?\d|\d{7}-\d\d\.\d{4}|^ ?(?:situa[çc][ãa]o|status|fase) ?: ?\w"
    r"|\b(?:processo|protocolo|autos|preg[ãa]o|licita[çc][ãa]o|contrato|conv[êe]nio|projeto de \w+|requerimento)"
    r"(?: \w+)? (?:n\.?[º°o]?\.? ?)?\d+[./-]\d",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE = re.compile(r"^(?:\S+ ){4}.*\w\w[.;]$", re.MULTILINE)
SITE_SIGNATURE = re.compile(
    r"©|copyright|direitos reservados|rights reserved|desenvolvido p(?:or|el[ao])|powered by"
    r"|voc[êe] est[áa] (?:aqui|em)",
    re.IGNORECASE,
)
_ACT_DETAIL = re.compile(
    r"(?:publica|vig[êe]ncia|data d[aeo]|assinatura|prazo|situa[çc][ãa]o|autor|assunto|origem|fonte|D\.?O\.?[UEM]\b)"
    r".{0,30}[:\d]|(?:disp[õo]e|altera|institui|estabelece|aprova|regulamenta|revoga|cria|autoriza|fixa) .{20}",
    re.IGNORECASE,
)


def site_links(page: Page, region: Region) -> int:
    """How many links go where every site's menu goes."""
    return sum([link.href == "/" or _names_site_section(link.text) for link in page.links_in(region)])


@lru_cache(maxsize=1024)  # asked again for each menu around a link
def _names_site_section(label: str) -> bool:
    return bool(_SITE_LINK.fullmatch(label))


def links_home(page: Page, region: Region) -> bool:
    return any(_HOME_LINK.fullmatch(link.text) for link in page.links_in(region))


def is_the_index(page: Page, region: Region, rest: Size) -> bool:
    """Whether a list of documents is what the page is for, given how little the rest of it holds."""
    size = page.size(region)
    if size.documents * 2 <= size.links or rest.documents or rest.provisions:
        return False
    return rest.prose < (600 if lists_acts(page, region) else 100)


def offers_documents(page: Page, region: Region) -> bool:
    """Whether the region holds a <select> of editions or acts, rather than of the site's sections."""
    offers = page.embedded.offers
    return bisect_left(offers, region.start) < bisect_left(offers, region.end)


def lists_acts(page: Page, region: Region) -> bool:
    links = page.links_in(region)
    return sum(bool(ACT_NAME.match(link.text)) for link in links) * 2 > len(links)


def holds_frame(page: Page, region: Region) -> bool:
    return any(link.is_frame and is_part(link.href) for link in page.links_in(region))


def holds_the_title(page: Page, region: Region) -> bool:
    """Whether the page's last <h1> is in the region. An earlier one may be the site's name."""
    title = next((each for each in reversed(page.regions) if each.heading_level == 1), None)
    return title is not None and region.holds(title)


def states_a_fact(text: str) -> bool:
    """Whether the text gives a deadline, an amount, or a record's number or status."""
    return bool(_FACT.search(text)) or states_terms(text)


def holds_a_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text))


def describes_a_record(page: Page, region: Region) -> bool:
    """Whether a block above the text is the heading of a case, a contract or a bill, and not of the site."""
    return bool(_FACT.search("\n".join(own_lines(page, region)))) and not site_links(page, region)


def is_value(page: Page, region: Region) -> bool:
    """Whether the region is a cell or row of a table of data, where names such as "share" describe a column."""
    row = region if region.tag == "tr" else region.parent
    if not row or row.tag != "tr" or not row.parent or len(row.children) < 2 or not _holds_values(page, row):
        return False
    alike = (
        other for other in row.parent.children[:5] if other is not row and len(other.children) == len(row.children)
    )
    return any(_holds_values(page, other) for other in alike)


def _holds_values(page: Page, row: Region) -> bool:
    size = page.size(row)
    return size.prose > size.linked and size.characters < 100 * len(row.children) and not site_links(page, row)


def own_lines(page: Page, region: Region) -> list[str]:
    """The lines of a short region, less those that are only a link to somewhere else."""
    labels = {link.text for link in page.links_in(region) if not link.text.lower().startswith(("anexo", "revogad"))}
    return [line for line in page.short_text(region, 4000).split("\n") if line not in labels]


def speaks_of_the_act(page: Page, region: Region, *, title_counts: bool = False) -> bool:
    """Whether the region gives the act's status, annexes, title or details, which publishers put almost anywhere."""
    return any(_is_about_the_act(line, title_counts) for line in own_lines(page, region))


@lru_cache(maxsize=1024)  # a site's menus are the same on all its pages
def _is_about_the_act(line: str, title_counts: bool) -> bool:
    return bool(ACT_STATUS.search(line) or (title_counts and (ACT_TITLE.match(line) or _ACT_DETAIL.match(line))))
