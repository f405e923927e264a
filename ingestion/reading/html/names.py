"""What an element's tag, role, id and classes say that it is. `named_regions` checks this against what it holds."""

import re
from enum import IntEnum, auto
from functools import lru_cache


class Kind(IntEnum):
    """In order of precedence, for an element with several names."""

    MAIN = auto()  # declared as the main content
    PAGINATION = auto()
    DIALOG = auto()
    CALENDAR = auto()  # a date picker
    FILTER = auto()
    TOOL = auto()  # breadcrumbs, skip links, captchas: names that mean nothing else
    NOTICE = auto()  # cookies, "enable JavaScript"
    WIDGET = auto()  # share buttons and the like, under names that may also be a subject
    METER = auto()  # clocks and counters
    BANNER = auto()
    RELATED = auto()
    MENU = auto()
    FOOTER = auto()
    HEADER = auto()
    SIDEBAR = auto()
    CONTENT = auto()  # named like the main content
    ARTICLE = auto()


_BY_TAG = {
    "main": Kind.MAIN,
    "article": Kind.ARTICLE,
    "dialog": Kind.DIALOG,
    "nav": Kind.MENU,
    "menu": Kind.MENU,
    "header": Kind.HEADER,
    "footer": Kind.FOOTER,
    "aside": Kind.SIDEBAR,
    "noscript": Kind.NOTICE,
    "marquee": Kind.BANNER,
}
_BY_ROLE = {
    "main": Kind.MAIN,
    "navigation": Kind.MENU,
    "menu": Kind.MENU,
    "menubar": Kind.MENU,
    "banner": Kind.HEADER,
    "contentinfo": Kind.FOOTER,
    "complementary": Kind.SIDEBAR,
    "search": Kind.FILTER,
    "dialog": Kind.DIALOG,
    "alertdialog": Kind.DIALOG,
    "timer": Kind.METER,
}
# Matched against whole words of a name, once it is spelt in lower case with hyphens.
_BY_WORDS = {
    Kind.PAGINATION: r"pagina(?:tion|cao|tor|dor)|pager|paging|page-numbers|listing-bar|nav-links",
    Kind.DIALOG: r"modal|dialog|pop-?up|offcanvas|toast",
    Kind.CALENDAR: r"(?:date|day)-?(?:time-?|range-?)?picker|flatpickr|pika-single|^calendar(?:io)?$",
    Kind.FILTER: r"filt(?:er|ro)s?|facet(?:as?|s|ed)?|search-?(?:box|bar|form)|(?:busca|pesquisa)-avancada",
    Kind.TOOL: r"bread-?(?:crumbs?|div)|migalhas?|rastro|skip|vlibras|back-to-top|voltar-topo|(?:re|h)?captcha|chatbot"
    r"|barra-(?:brasil|identidade|governo)|document-actions|sr-only-focusable|addthis|addtoany|sharedaddy|sharethis",
    Kind.NOTICE: r"cookies?(?:bar|banner|consent|notice|law)?|consent|onetrust|lgpd-(?:banner|bar|barra|aviso|popup)"
    r"|(?:banner|barra|aviso|popup)-lgpd",
    Kind.WIDGET: r"shar(?:e|ing)(?!-point)|compartilh(?:e|ar|amento)|^social|redes?-?socia(?:l|is)"
    r"|acc?essibili(?:ty|dade)|social-(?:links?|icons?|media|like|buttons?|networks?)|newsletter|weather|previsao-tempo",
    Kind.METER: r"clock|relogio|(?:hora|data|data-hora)-(?:atual|hoje|certa|servidor)|current-(?:date|time)|countdown"
    r"|^(?:contador|counter|views|hits|acessos|visitas|visualizacoes)$|(?:post|page|entry|article)-?(?:views|hits)"
    r"|(?:view|hit|visit|visitor)s?-?count(?:er)?|contador-(?:de-)?(?:acessos?|visitas?|visitantes?)"
    r"|(?:lbl|label|num|qtde?|total)-(?:contador|acessos|visitas|visitantes|visualizacoes)",
    Kind.BANNER: r"banners?|^ads?$|adsbygoogle|advert\w*|^publicidade$|carr?ou?ss?el|slider|slideshow|swiper|ticker",
    Kind.RELATED: r"related(?:posts)?|relacionad[oa]s|(?:leia|veja)-?(?:tambem|mais)|mais-(?:lid|acessad|vist)[oa]s"
    r"|most-(?:read|popular|viewed)|(?:popular|recent)-(?:posts|entries)|latest-news|tag-?cloud"
    r"|(?:ultimas|outras|mais)-noticias|noticias-recentes|recomendad[oa]s|recommended|trending",
    Kind.MENU: r"(?:main|sub|top|mega|side)?(?:menu|nav)(?:bar)?|navigation|navegacao|quick-?launch|acesso-rapido",
    Kind.FOOTER: r"footer|rodape|copyright|colophon",
    Kind.HEADER: r"header|cabecalho|masthead|topo|top-?bar|barra-superior|suite-?bar|ribbonrow",
    Kind.SIDEBAR: r"side-?bar|(?:barra|coluna)-lateral|^lateral$|portal-column-(?:one|two)|widget-area",
}
_PATTERNS = {kind: re.compile(rf"(?<![^-])(?:{words})(?![^-])") for kind, words in _BY_WORDS.items()}
_CONTENT_ID = re.compile(
    r"(?:(?:div|page|site|area|portal-column)-)?(?:main|content|main-?content|conteudo|conteudo-principal|principal)"
    r"(?:-area)?|delta-place-holder-main|primary"
)
_CONTENT_CLASS = re.compile(r"main-content|site-content|conteudo-principal|conteudo")
# Names that tell a state or a subject ("has-sidebar", "tag-cookies"), and parts of components and documents.
_NOT_A_ROLE = re.compile(
    r"^(?:has|with|without|no|is|com|sem|category|categoria|tag|section|template|portaltype|after|below)-"
    r"|(?<![^-])(?:notas?|notes?|footnotes?|mso|anexos?|ementa|artigo|ato|norma|lei|texto|dou|documento)(?![^-])"
    r"|(?<![^-])(?:card|panel|modal|accordion|table|entry|post|article|item|list|grid|row|col|column|tab|box|portlet"
    r"|section|content|category|doc|document|collection|tile|view)-?(?:header|footer)"
)
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")
_PAGINATION_LABEL = re.compile(r"pagina[tçc]|páginas|page navigation", re.IGNORECASE)


@lru_cache(maxsize=8192)
def kind_of(tag: str, identifier: str, classes: str, role: str, label: str) -> Kind | None:
    kinds = {_BY_TAG.get(tag), _BY_ROLE.get(role.lower()), *map(_kind_of_name, [identifier, *classes.split()])}
    if _CONTENT_ID.fullmatch(_hyphenated(identifier)) or any(map(_CONTENT_CLASS.fullmatch, classes.split())):
        kinds.add(Kind.CONTENT)
    if _PAGINATION_LABEL.search(label):
        kinds.add(Kind.PAGINATION)
    if tag == "header" or role == "banner":
        kinds.discard(Kind.BANNER)
    return min(filter(None, kinds), default=None)


@lru_cache(maxsize=8192)
def _kind_of_name(name: str) -> Kind | None:
    words = _hyphenated(name)
    if not words or _NOT_A_ROLE.search(words):
        return None
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(words)), None)


def _hyphenated(name: str) -> str:
    return _WORD_BOUNDARY.sub("-", name[:200]).strip("-").lower()
