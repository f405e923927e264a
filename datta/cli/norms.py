"""`datta norm` and `datta consolidate`: what a norm is and does, with no database."""

import argparse
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from datta.cli import file_commands as cli
from ingestion import norms
from ingestion.norms import Amendment, AmendmentKind, Analysis, Citation, Hints
from ingestion.reading import Provision

KINDS = {
    AmendmentKind.WORDED: "nova redação",
    AmendmentKind.REVOKED: "revogação",
    AmendmentKind.RENUMBERED: "renumeração",
    AmendmentKind.OTHER: "outra alteração",
}
UNSETTLED = "o texto não permite saber"


def norm(argv: list[str]) -> int:
    parser = cli.new_parser("norm", "Mostra que norma é um arquivo, quando entra em vigor, e o que cita e altera.")
    parser.add_argument("file", metavar="ARQUIVO", type=Path, help="página ou documento a ler")
    return cli.run_command(_norm, parser, argv)


def consolidate(argv: list[str]) -> int:
    parser = cli.new_parser(
        "consolidate", "Mostra o que um ato faria a uma lei. Termina com 0 (nada), 1 (muda) ou 2 (erro)."
    )
    parser.add_argument("law", metavar="LEI", type=Path, help="texto da norma alterada")
    parser.add_argument("act", metavar="ATO", type=Path, help="ato que a altera")
    return cli.run_command(_consolidate, parser, argv)


def _provisions(file: Path, url: str) -> list[Provision]:
    reading = cli.read_or_fail(file, url)
    if reading.unreadable:
        raise cli.TroubleError(f"{file}: {reading.unreadable}")
    return reading.provisions


def _norm(arguments: argparse.Namespace) -> int:
    analysis = norms.analyse(_provisions(arguments.file, arguments.url), Hints(url=arguments.url))
    cli.print_lines([cli.to_json(_analysis_json(analysis))] if arguments.json else _analysis_lines(analysis))
    return cli.SAME


def _consolidate(arguments: argparse.Namespace) -> int:
    hints = Hints(url=arguments.url)
    law = _provisions(arguments.law, arguments.url)
    identity = norms.analyse(law, hints).identity
    amendments = norms.analyse(_provisions(arguments.act, arguments.url), hints).amendments
    if identity:
        amendments = tuple(each for each in amendments if each.norm.may_be(identity.norm))
    elif len({each.norm[:2] for each in amendments}) > 1:
        raise cli.TroubleError(f"{arguments.law}: o cabeçalho não diz que norma é, e o ato altera mais de uma")
    projection = norms.consolidate(law, [amendments])
    if arguments.json:
        cli.print_lines(
            [
                cli.to_json(
                    projection.difference.as_json() | {"unapplied": list(map(_amendment_json, projection.unapplied))}
                )
            ]
        )
    elif not amendments:
        cli.print_lines(["O ato não altera esta norma."])
    else:
        cli.print_lines(
            [cli.paint("Projeção do DATTA, sem valor oficial.", cli.DIM), *cli.difference_lines(projection.difference)]
        )
        if projection.unapplied:
            cli.print_lines(
                ["\n" + cli.paint("Não aplicado; confira no ato", cli.BOLD), *_amendment_lines(projection.unapplied)]
            )
    return cli.CHANGED if projection.difference.changed or projection.unapplied else cli.SAME


def _analysis_json(analysis: Analysis) -> dict[str, Any]:
    identity, effect = analysis.identity, analysis.effect
    return {
        "urn": identity and identity.norm.urn,
        "name": identity and identity.norm.name,
        "ementa": identity and identity.ementa,
        "published_on": identity.published_on if identity else None,
        "effective_on": effect.on,
        "effect_clause": effect.clause,
        "stages": [{"effective_on": stage.on, "clause": stage.clause} for stage in effect.stages],
        "summary": norms.summarise(analysis.amendments),
        "citations": list(map(_place_json, analysis.citations)),
        "amendments": list(map(_amendment_json, analysis.amendments)),
    }


def _place_json(each: Citation | Amendment) -> dict[str, Any]:
    urn, name = (each.norm.urn, each.norm.name) if each.norm else (None, None)
    return {"path": each.path, "urn": urn, "name": name, "article": each.article, "target": each.target}


def _amendment_json(each: Amendment) -> dict[str, Any]:
    return _place_json(each) | {
        "kind": each.kind.value,
        "text": each.text,
        "new_target": each.new_target,
        "effective_on": each.effective_on,
        "provisional": each.is_provisional,
    }


def _day(day: date | None) -> str:
    return f"{day:%d/%m/%Y}" if day else UNSETTLED


def _analysis_lines(analysis: Analysis) -> Iterator[str]:
    if identity := analysis.identity:
        yield cli.paint(identity.norm.name, cli.BOLD)
        yield cli.paint(identity.norm.urn or f"Sem URN: {UNSETTLED} a autoridade ou o ano.", cli.DIM)
        yield from filter(None, [cli.paint(identity.ementa)])
        yield f"\nPublicação: {_day(identity.published_on)}\nEntrada em vigor: {_day(analysis.effect.on)}"
        if analysis.effect.clause:
            yield cli.indent(cli.paint(analysis.effect.clause, cli.DIM))
    else:
        yield "O cabeçalho não é o de uma norma."
    if analysis.amendments:
        yield "\n" + cli.paint(norms.summarise(analysis.amendments), cli.BOLD)
        yield from _amendment_lines(analysis.amendments)
    cited: dict[str, dict[str, None]] = {}
    for each in analysis.citations:
        if each.norm and not each.is_internal:
            cited.setdefault(each.norm.name, {}).update({each.target: None} if each.target else {})
    if cited:
        yield "\n" + cli.paint("Cita", cli.BOLD)
        yield from (
            cli.indent(cli.paint(name + (": " + "; ".join(targets) if targets else "")))
            for name, targets in cited.items()
        )


def _amendment_lines(amendments: tuple[Amendment, ...]) -> Iterator[str]:
    for each in amendments:
        what = KINDS[each.kind] + (f" para {each.new_target}" if each.new_target else "")
        since = f" · a partir de {_day(each.effective_on)}" if each.effective_on else ""
        target = cli.paint(each.target or "toda a norma", cli.CYAN)
        yield f"\n{cli.paint(each.norm.name)} · {target} · {cli.paint(what)}{since}"
        if each.text:
            yield cli.indent(cli.paint(each.text))
