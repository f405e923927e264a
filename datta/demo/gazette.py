"""The invented town's gazette. It is always one act ahead of the portal, so one amendment waits to be consolidated."""

from datetime import date

from datta.demo import laws
from datta.demo.layout import Site, Text

GAZETTE = Site("/diario/", "Diário Oficial de Vale Imaginário", "Atos publicados")
_MONTHS = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro".split()
_WATER_LAW = "Lei nº 101, de 3 de março de 2020"
_REWORDS = f"Art. 1º A {_WATER_LAW}, passa a vigorar com as seguintes alterações:"
_DOTS = "." * 40
# It does not say who issued it, so a curator is asked.
_ORDINANCE = (
    "Portaria nº 12, de 5 de maio de 2025",
    ["Fixa o horário de atendimento ao público.", "Art. 1º O atendimento ao público vai das oito às catorze horas."],
)


def texts(edition: int, opened_on: date) -> dict[str, Text]:
    day = f"{opened_on.day} de {_MONTHS[opened_on.month - 1]} de {opened_on.year}"
    acts = {f"{GAZETTE.root}portaria-12.html": _ORDINANCE}
    for each in range(1, edition + 2):
        if each == laws.LIBRARIES_EDITION:
            acts[f"{GAZETTE.root}lei-103.html"] = laws.libraries()
        else:
            number = laws.FIRST_ACT + each
            ementa, *articles = _amending(each)
            lines = [f"Publicada no Diário Oficial de {day}.", ementa, laws.ENACTMENT, *articles]
            acts[f"{GAZETTE.root}lei-{number}.html"] = f"Lei nº {number}, de {day}", lines
    return acts


def _amending(edition: int) -> list[str]:
    """The ementa and the articles of the act that makes this edition."""
    if edition == laws.NOTICE_EDITION:
        return [
            f"Altera a {_WATER_LAW}, para ampliar os avisos ao usuário.",
            _REWORDS,
            f"“Art. 3º {_DOTS}",
            _DOTS,
            f"{laws.LONGER_WARNING}” (NR)",
            f"“{laws.NOTICE}”",
            "Art. 2º Esta Lei entra em vigor após decorridos 30 (trinta) dias de sua publicação oficial.",
        ]
    if edition == laws.FEE_EDITION:
        return [
            "Extingue a taxa anual de ocupação das feiras livres.",
            "Art. 1º Fica revogado o inciso II do art. 2º da Lei nº 102, de 14 de agosto de 2021.",
            f"Art. 2º {laws.ON_PUBLICATION}",
        ]
    return [
        f"Altera a {_WATER_LAW}, para reajustar a tarifa mínima.",
        _REWORDS,
        f"“{laws.tariff(edition)}",
        f"{_DOTS}” (NR)",
        f"Art. 2º {laws.ON_PUBLICATION}",
    ]
