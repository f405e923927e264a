"""The root that a family of folded Portuguese words shares: "religar", "religada" and "religação" give "relig".

The index holds roots, and ranking counts them. A root may join unrelated words, so strict matching never rests on one.
"""

import re

from ingestion.search.words import Remembered

_PLURALS = (
    *(("oes", "ao"), ("aes", "ao"), ("ais", "al"), ("eis", "el"), ("ois", "ol"), ("ns", "m")),
    *(("res", "r"), ("zes", "z"), ("eses", "es"), ("s", "")),
)
_IRREGULAR = dict(
    pair.split("/")
    for pair in """leis/lei mais/mais pais/pais paises/pais meses/mes mes/mes maes/mae dois/dois seis/seis uteis/util
    civis/civil artigo/art artigos/art arts/art reu/reu reus/reu bens/bem ferias/ferias preso/prisao presos/prisao
    presa/prisao presas/prisao""".split()
)
_KEPT = frozenset(
    """ferias estado pais partido medida portaria secretaria mandado mandato crianca heranca mercado cargo carga
    porto conta empregador empregado direito casa caso falta salario horario materia memoria sentenca licenca
    licitacao parte constituicao prestacao fundacao""".split()
)
_ENDING = re.compile(
    r"(.{3,}?)(?:"
    r"a?mente|[ai]mento|acao|icao|a[dt]oria|[aei]dora?|[ae]ncia|anca|ual|[ae]nte|[ai]vel|[ai]bilidade|idade|atori[oa]|ativ[oa]"
    r"|ari[oa]|os[oa]|[aei]r(?:ao|iam|ia|em|am|a)?|[aei]ssem|[aei]ndo|[ai]d[oa]|avam?|ou|[ei]u|[ae]m|[aeo]"
    r")"
)
# Verbs whose nouns and participles change the root itself.
_ALTERNATIONS = [
    (re.compile(f"(?:{endings})$"), root)
    for endings, root in (
        ("screv|scrit|scric|scricional", "scr"),
        ("(?<=..)ens|(?<=..)ensiv", "end"),
        ("rescis|rescisori", "rescind"),
        ("(?<=.)miss", "mit"),
        ("(?<=.)clus|(?<=.)clui", "clu"),
        ("(?<=.)oluc", "olv"),
        ("(?<=.)cess(?<!process)(?<!acess)(?<!necess)", "ced"),
        ("(?<=..)duc", "duz"),
        ("eleit|eleic", "eleg"),
        ("protec", "proteg"),
        ("correc|corrij", "corrig"),
        ("extinc|extint|extingu", "exting"),
        ("decis", "decid"),
        ("divis", "divid"),
        ("isent|isenc", "isen"),
        ("(?<=.)doc", "dot"),
        ("execuc", "execut"),
        ("interrupc", "interromp"),
        ("aquis", "adquir"),
        ("^prend", "pris"),
        ("^defes", "defend"),
        ("^respost", "respond"),
        ("^propost", "propor"),
        ("qu", "c"),
        ("gu", "g"),
        ("(?<=..)[ei]", ""),
    )
]

# Most words have none, and one search tells so.
_ANY_ALTERNATION = re.compile(f"(?:{'|'.join(ending.pattern for ending, _root in _ALTERNATIONS)})")
_LIKE_A_FUTURE = ("ar", "er", "ir")


def _root(word: str) -> str:
    if not word.isalpha():
        return word.lstrip("0") or "0"
    word = _singular(word)
    if word in _KEPT:
        return word
    if found := _ENDING.fullmatch(word):
        word = found[1]
        # "considera" looks like a future, so "considerar" has to lose as much.
        word = word[:-2] if len(word) > 4 and word.endswith(_LIKE_A_FUTURE) else word
    word = word.removesuffix("a") if len(word) > 3 else word  # what is left of "-ão"
    for ending, root in _ALTERNATIONS if _ANY_ALTERNATION.search(word) else ():
        if changed := ending.search(word):
            return word[: changed.start()] + root
    return word


def _singular(word: str) -> str:
    if word in _IRREGULAR or len(word) < 4 or word[-1] != "s":
        return _IRREGULAR.get(word, word)
    return next((word.removesuffix(many) + one for many, one in _PLURALS if word.endswith(many)), word)


root_of = Remembered(_root).__getitem__
