"""What a question in plain Portuguese is about: its words without those that only ask, and their equivalents."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ingestion.search.entries import roots_in
from ingestion.search.equivalents import equivalents_of, words_for_idioms
from ingestion.search.inflection import STOP_WORDS

MOST_CONCEPTS = 24
MOST_DEFINED = 4  # "o que é" before more words than these seldom asks for a definition
SHORT_ROOT = 4

ASKING = frozenset("qual quais quando quanto quanta quantos quantas quem onde como porque posso pode podem".split())
_EMPTY = (
    STOP_WORDS
    | ASKING
    | set(
        """sao ser sera sendo foi era esta estao estou sou ha tem tenho temos ter tiver teve existe existem faz fazer
        faco feito fica ficar vai vale acontece significa quer dizer diz dispoe preve fala trata segundo conforme eu me
        meu minha meus minhas mim ele ela eles elas seu sua seus suas dele dela lhe voce isso esse essa este desse
        dessa deste desta nesse nessa alguem algum alguma algo outro outra outros outras uns umas pelos pelas num numa
        sobre mas ja ainda tambem so muito deve devem devo preciso precisa precisam podemos possivel saber gostaria
        consiste entende artigo art brasil lei conceito definicao""".split()
    )
)
_DEFINING = re.compile(r"\b(?:que (?:e|sao|significa|se entende|se considera|caracteriza)|conceito|definicao)\b")
_DEFINITION = "considera entende constitui"
_NEGATIVE_PREFIXES = {"b": "im", "p": "im", "r": "ir", "l": "i", "m": "i"}


class Concept(NamedTuple):
    word: str
    root: str
    equivalents: frozenset[str] = frozenset()  # roots
    negated: tuple[str, ...] = ()  # roots that say it with the question's "não", as "impenhorável" does

    @property
    def roots(self) -> list[str]:
        return [self.root, *sorted(self.equivalents), *self.negated]


def only_asks(word: str) -> bool:
    """Whether, in a question, this folded word says nothing of the subject."""
    return word in _EMPTY


def concepts_of(words: Iterable[str]) -> list[Concept]:
    """One for each root of these folded words, in the order typed."""
    by_root = {root: word for word in words for root in roots_in(word)}
    return [Concept(word, root) for root, word in list(by_root.items())[:MOST_CONCEPTS]]


def concepts_asked(words: Sequence[str]) -> list[Concept]:
    """Those that a question is about, each with its equivalents."""
    is_negative = "nao" in words
    telling = [word for before, word in pairwise(["", *words]) if word not in _EMPTY or before == "nao"]
    concepts = concepts_of([*telling, *words_for_idioms(words)]) or concepts_of(words)
    if _DEFINING.search(" ".join(words)) and len(concepts) <= MOST_DEFINED:
        first, *others = roots_in(_DEFINITION)
        concepts.append(Concept(first, first, frozenset(others)))
    typed = {concept.root for concept in concepts}
    found = []
    for word, root, equivalents, _negated in concepts:
        negated = (_NEGATIVE_PREFIXES.get(root[0], "in") + root,) if is_negative and len(root) > SHORT_ROOT else ()
        found.append(Concept(word, root, equivalents.union(equivalents_of(root)) - typed, negated))
    return found
