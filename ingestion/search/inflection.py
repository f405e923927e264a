"""The other forms of a folded Portuguese word. Forms that do not exist cost nothing: they match no passage."""

import re

# What a singular and its plural end with.
_ENDINGS = (
    *(("ao", "oes"), ("ao", "aes"), ("m", "ns"), ("n", "nes"), ("r", "res"), ("z", "zes"), ("s", "ses")),
    *(("al", "ais"), ("el", "eis"), ("ol", "ois"), ("ul", "uis"), ("il", "is"), ("il", "eis")),
)
_ALSO = [
    pair.split("/")
    for pair in "mal/males mae/maes consul/consules qualquer/quaisquer carater/caracteres art/artigo".split()
]
# They look like the plural of an unrelated word.
_NOT_PLURAL = frozenset(
    "mais mas pois dois seis pais mes gas cais apos tres deus onus atras jamais demais maes".split()
)
_HAS_GENDER = re.compile(r"(.{3,}(?:ad|id|iv|ic|ari|ori|os))[oa]")
# With another gender, they are another word.
_ONE_GENDER = frozenset("estado estada medida medido partido partida secretaria secretario pedido pedida".split())

# What each conjugation ends with, in the third person, which is the one that norms use.
_CONJUGATIONS = {
    "ar": "ar a am e em ou aram ava avam ara arao aria ariam arem asse assem ando ado ada ados adas".split(),
    "er": "er e em a am eu eram ia iam era erao eria eriam erem esse essem endo ido ida idos idas".split(),
    "ir": "ir e i em a am iu iram ia iam ira irao iria iriam irem isse issem indo ido ida idos idas".split(),
}
# Only an ending that nouns seldom have shows a verb: "conta" must not find "contados".
_VERB = re.compile(r"(.{3,}?)(?:([aei])(?:r|ram|rao|riam|rem|ssem|ndo)|(ou|avam))")
_NOT_VERBS = frozenset(
    """poder dever parecer mulher lider lazer carater militar lugar titular auxiliar familiar particular escolar solar
    hospitalar celular exemplar parlamentar complementar regular popular liminar disciplinar alimentar comando quando
    dividendo adendo referendo memorando qualquer""".split()
)

STOP_WORDS = frozenset(
    "a o as os um uma de do da dos das em no na nos nas n ao aos e ou que por pelo pela para com se".split()
)


def forms(word: str) -> set[str]:
    """The word in singular and plural and, for participles and adjectives, in both genders. A verb is conjugated."""
    if not word.isalpha() or word in STOP_WORDS or len(word) < 2:
        return {word}
    singulars = {word, *_singulars(word)}
    singulars |= {other for pair in _ALSO if singulars.intersection(pair) for other in pair}
    for singular in singulars - _ONE_GENDER:
        if stem := _HAS_GENDER.fullmatch(singular):
            singulars |= {stem[1] + "o", stem[1] + "a"}
    return {word} | (singulars.union(*map(_plurals, singulars), _conjugated(word)) - STOP_WORDS)


def _conjugated(word: str) -> set[str]:
    if word in _NOT_VERBS or not (verb := _VERB.fullmatch(word)):
        return set()
    return {verb[1] + ending for ending in _CONJUGATIONS[f"{verb[2] or 'a'}r"]}


def _plurals(word: str) -> set[str]:
    found = {word.removesuffix(one) + many for one, many in _ENDINGS if word.endswith(one)}
    return (found | {word + "s"}) - _NOT_PLURAL


def _singulars(word: str) -> set[str]:
    if word in _NOT_PLURAL:
        return set()
    return {
        word.removesuffix(many) + one for one, many in (*_ENDINGS, ("", "s")) if word.endswith(many) and word != many
    }
