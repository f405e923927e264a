"""Short notices that stand where an act's text was and say what became of it: "Norma revogada"."""

import re

_STATUS = re.compile(
    r"\b(?:(?:ab-?|der)?r(?:ev)?ogad|anulad|cancelad|cassad|sustad|suspens|suspendid|invalidad|substitu[íi]d|superad"
    r"|rejeitad|vetad|arquivad|extint|exaurid|prejudicad|convertid|consolidad|incorporad|republicad|retificad|encerrad"
    r"|retirad|rescindid|desert|fracassad|caducad|expirad|obsolet|inativ|nul)[ao]s?\b"
    r"|\b(?:revoga[çc][ãa]o|anula[çc][ãa]o|suspens[ãa]o|cancelamento|susta[çc][ãa]o|caducou|caducidade|insubsistente"
    r"|inconstitucional(?:idade)?|ilegal|sem (?:efeitos?|efic[áa]cia|validade|vig[êe]ncia)|fora de vig[êe]ncia"
    r"|perd(?:eu|a)(?: \w+){0,2} (?:efic[áa]cia|validade|vig[êe]ncia|objeto|efeitos?)"
    r"|(?:n[ãa]o|deixou de)(?: \w+){0,3} (?:vig(?:or|ente|ora|orar|e)|efeitos?|v[áa]lid[ao]|recepcionad[ao])"
    r"|(?:alterad|regulamentad)[ao] p(?:el[ao]|or)|repealed|revoked|superseded|rescinded|no longer in force)\b",
    re.IGNORECASE,
)
_ACT = re.compile(
    r"\b(?:norma|ato|lei|decreto|resolu[çc][ãa]o|portaria|instru[çc][ãa]o|medida provis[óo]ria|emenda|edital|texto"
    r"|delibera[çc][ãa]o|circular|despacho|s[úu]mula|provimento|parecer|regulamento|subm[óo]dulo|licita[çc][ãa]o"
    r"|preg[ãa]o|concurso|consulta p[úu]blica|efic[áa]cia|efeitos|vig[êe]ncia|situa[çc][ãa]o)\b",
    re.IGNORECASE,
)
# These are suspended, cancelled and revoked too.
_NOT_AN_ACT = re.compile(
    r"\b(?:site|s[íi]tio|portal|sistema|servi[çc]o|p[áa]gina|servidor|acesso|conta|conte[úu]do|sess[ãa]o|dom[íi]nio|ip"
    r"|hospedagem|usu[áa]rio|senha|login|token|certificado|credencia(?:l|is)|assinatura|requisi[çc][ãa]o|conex[ãa]o"
    r"|solicita[çc][ãa]o|opera[çc][ãa]o|consulta|pesquisa|busca|exibi[çc][ãa]o|visualiza[çc][ãa]o|download|link|tempo"
    r"|atendimento|permiss[ãa]o|account|access)s?\b(?! p[úu]blica)",
    re.IGNORECASE,
)
_PASSING_CAUSE = re.compile(
    r"\b(?:em|para|por|de|devido [àa]) manuten[çc][ãa]o\b(?! d[aeo]s? (?!si[st]|portal|serv))|\bmaintenance"
    r"|instabilidade|(?:problemas?|motivos?|falhas?) t[ée]cnic|(?:per[íi]odo|defeso|legisla[çc][ãa]o) eleitoral"
    r"|tente (?:novamente|mais tarde)|volt(?:e|amos|aremos) (?:mais tarde|em breve|logo)|fa[çc]a (?:o )?login|firewall",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[a-zà-ú]{3})[.!;] | [|—–-] ")


def states_status(lines: list[str], *, under_its_title: bool) -> bool:
    """Whether the lines say what became of an act. Under its title, they need not name it: "Suspensa"."""
    if any(map(_PASSING_CAUSE.search, lines)):
        return False
    sentences = (sentence for line in lines for sentence in _SENTENCE_END.split(line))
    return any(_is_about_the_act(sentence, under_its_title) for sentence in sentences)


def _is_about_the_act(sentence: str, under_its_title: bool) -> bool:
    status = _STATUS.search(sentence)
    if not status:
        return False
    # Whichever is named first is the subject: "O acesso a esta norma foi suspenso", "Lei de Acesso revogada".
    act, other = _ACT.search(sentence), _NOT_AN_ACT.search(sentence, 0, status.end() + len(" temporária do sistema"))
    if other and not (act and act.start() < other.start()):
        return False
    return under_its_title or bool(act)
