"""What a server says when it cannot show a page. These words decide the short pages that size and shape do not."""

import re

_STATUS = r"40[0-8]|410|429|50[0-4]"
STATUS_LINE = re.compile(
    r"\W*(?:(?:http|erro?r?|status|c[óo]digo)\W+){1,2}[45][0-2]\d\b.{0,60}"
    rf"|(?:{_STATUS})(?:\W+(?:not|forbidden|bad|service|internal|gateway|too|unauth|p[áa]gina|erro|acesso|n[ãa]o)\D*)?"
    r"|\W*(?:acesso (?:negado|bloqueado)|access denied|forbidden|p[áa]gina n[ãa]o encontrada|(?:page )?not found)\W*",
    re.IGNORECASE,
)
# An index may open with "404 - Nomeação" too.
NUMBERED_STATUS_LINE = re.compile(rf"(?:{_STATUS}) ?[-–:|]\D{{0,60}}")

_ITSELF = (
    r"(?:site|s[íi]tio|portal|sistema|servi[çc]o|p[áa]gina|servidor|aplica[çc][ãa]o|conte[úu]do|documento|norma|lei"
    r"|arquivo|endere[çc]o|recurso|website|page|service|server)"
    r"(?: (?:solicitad|procurad|requisitad|informad)[oa]| que (?:\w+ ){1,4}?|)"
)
_FOR_NOW = r"(?: ?(?:est[áa]|encontra-se|se encontra|is|temporariamente|momentaneamente|temporarily|currently)\b)*"
_OUT = (
    r"(?:em|passando por|under|down for) (?:manuten[çc][ãa]o|maintenance)|indispon[íi]vel|unavailable|fora do ar"
    r"|n[ãa]o (?:existe|(?:foi |p[ôo]de ser )?(?:encontrad|localizad)[oa]|est[áa] (?:mais )?dispon[íi]vel)"
    r"|(?:was )?not found"
)
_CANNOT_SHOW = re.compile(
    rf"\b{_ITSELF}{_FOR_NOW} ?(?:{_OUT})|^\W*(?:estamos )?em manuten[çc][ãa]o\W*$|\bestamos em manuten[çc][ãa]o"
    r"|\b(?:volta(?:re)?mos|retorna(?:re)?mos) (?:em (?:breve|instantes)|logo)"
    r"|\btente (?:novamente )?mais tarde"
    r"|try again later|\b(?:muitas|excesso de|limite de) (?:requisi[çc][õo]es|tentativas)\W*(?:\.|$|excedid|atingid)"
    r"|too many requests"
    # A program's own failure.
    r"|\bocorreu um erro|\berro (?:interno|inesperado|ao (?:processar|carregar|conectar|estabelecer)|de conex[ãa]o)"
    r"|\b(?:fatal|runtime|server|database) error|error (?:occurred|establishing)|\bsqlstate\b|\bORA-\d{5}"
    r"|\w(?-i:Exception)\b|^welcome to nginx|^it works!|\bdefault page\b"
    # A request to log in or to prove that one is human.
    r"|^\W*(?:conte[úu]do|acesso|[áa]rea) restrit[oa]\W*$|\bsess[ãa]o (?:expirou|expirada)|^entrar com (?:o )?gov\.br"
    r"|\b(?:necess[áa]rio|preciso|precisa) (?:se |estar |fazer |efetuar )?(?:o )?(?:autentic|log[ai])"
    r"|n[ãa]o (?:é|sou) (?:um )?rob[ôo]|you are (?:a )?human|checking your browser|verificando (?:o )?seu navegador"
    r"|\b(?:acesso|requisi[çc][ãa]o|ip|request)(?: foi| was| has been)? (?:bloquead|rejeitad|blocked|rejected)",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d/\d\d?/\d|\d de [a-zç]{4,9} de \d|\bdia \d")
# Weaker signs, heeded only when a page has lost its heading too.
TROUBLE = re.compile(
    r"manuten[çc]|maintenance|indispon[íi]v|unavailable|fora do ar|blocked|acesso negado|denied|rejected"
    r"|n[ãa]o (?:foi )?(?:encontrad|localizad)|n[ãa]o existe|not found|\berro\b|\berror\b"
    r"|tente novamente|try again|expirou",
    re.IGNORECASE,
)
NOTHING_LISTED = re.compile(
    r"\b(?:nenhuma?|n[ãa]o (?:h[áa]|existem|foram|constam?|possui|temos)|(?:sem|0) \w+s|no (?:results|items))\b",
    re.IGNORECASE,
)


def explains_an_error(lines: list[str]) -> bool:
    """Whether the lines say that this very page cannot be shown now. One that gives a date is an announcement."""
    return any(_CANNOT_SHOW.search(line) and not _DATE.search(line) for line in lines)
