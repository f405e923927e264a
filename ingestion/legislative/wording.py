import re
from collections.abc import Iterator
from textwrap import shorten

from ingestion.diff import Difference, Kind, ProvisionChange
from ingestion.legislative.records import (
    LABELS,
    Ballot,
    Legislator,
    Matter,
    Part,
    Record,
    Step,
    Vote,
    fields_of,
    parts_of,
    totals_of,
)

CLAUSES_SHOWN = 3
LONGEST_VALUE = 160
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:T(\d\d:\d\d):\d\d)?")
_NEW = {Legislator: "entrou em exercício", Matter: "proposição passou a ser acompanhada", Vote: "votação registrada"}
_GONE: dict[type, str] = {Legislator: "deixou a lista de parlamentares em exercício"}


def name_of(record: Record) -> str:
    if isinstance(record, Matter):
        return record.designation
    if isinstance(record, Vote):
        return f"Votação {record.source_id}" + (f" ({record.subject})" if record.subject else "")
    if isinstance(record, Legislator):
        return record.name
    return record.acronym or record.name


def title_of(record: Record) -> str:
    """The title includes the subject, since subscriptions match a record by its title."""
    if isinstance(record, Legislator):
        return _person(record)
    about = record.summary if isinstance(record, Matter) else record.description if isinstance(record, Vote) else ""
    return " – ".join(dict.fromkeys(filter(None, [name_of(record), about or getattr(record, "name", "")])))


def difference(old: Record | None, new: Record | None) -> Difference:
    """Describe what changed between two states of a record, either of which may be absent."""
    record = new or old
    assert record is not None
    found = [*_field_changes(old, new), *_part_changes(old, new)]
    if old and new:
        clauses = [clause for _provision, clause in found]
    else:
        clauses = _arrival(new) if new else [_GONE.get(type(record), "deixou de constar na fonte")]
    if (more := len(clauses) - CLAUSES_SHOWN) > 0:
        clauses[CLAUSES_SHOWN:] = [f"e mais {more} {'alteração' if more == 1 else 'alterações'}"]
    summary = f"{name_of(record)}: {'; '.join(clauses) or 'de volta à fonte, sem alterações'}"
    return Difference(old != new, summary, tuple(provision for provision, _clause in found))


def _arrival(record: Record) -> list[str]:
    clauses = [_NEW.get(type(record), "passou a constar na fonte")]
    if isinstance(record, Matter):
        clauses += [_brief(record.summary), record.status and f"situação: {record.status}"]
    elif isinstance(record, Vote):
        clauses += [_brief(record.description), ", ".join(filter(None, [record.result.lower(), _score(record)]))]
    return list(filter(None, clauses))


def _field_changes(old: Record | None, new: Record | None) -> Iterator[tuple[ProvisionChange, str]]:
    before, after = shown_fields(old), shown_fields(new)
    for label in after or before:
        was, now = before.get(label, ""), after.get(label, "")
        if was != now:
            yield _provision(label, was, now), _clause(label if label.isupper() else label.lower(), was, now)


def shown_fields(record: Record | None) -> dict[str, str]:
    if record is None:
        return {}
    shown = {LABELS[name]: _readable(value) for name, value in fields_of(record).items() if name != "source_id"}
    return shown | {"Placar": _score(record)} if isinstance(record, Vote) else shown


def _part_changes(old: Record | None, new: Record | None) -> Iterator[tuple[ProvisionChange, str]]:
    if new is None or (old is None and isinstance(new, Vote)):
        return  # the totals are reported instead of each ballot
    before, after = parts_of(old) if old else (), parts_of(new)
    same = set(before) & set(after)
    left = [part for part in before if part not in same]
    for part in reversed([part for part in after if part not in same]):  # the latest step first
        if earlier := next((other for other in left if other.source_id == part.source_id), None):
            left.remove(earlier)
        yield _part_change(earlier, part)
    yield from (_part_change(part, None) for part in left)


def _part_change(old: Part | None, new: Part | None) -> tuple[ProvisionChange, str]:
    part, was, now = new or old, _part_text(old), _part_text(new)
    assert part is not None
    if isinstance(part, Ballot):
        if isinstance(old, Ballot) and new and (old.choice, old.stated) != (part.choice, part.stated):
            clause = _clause(f"voto de {part.name}", old.stated or old.choice, part.stated or part.choice)
        else:
            clause = f"voto de {part.name} {'corrigido' if old and new else 'incluído' if new else 'retirado'}"
        return _provision(f"Voto de {part.name}", was, now), clause
    verb = "tramitação corrigida" if old and new else "nova tramitação" if new else "tramitação retirada"
    return _provision(f"Tramitação de {_readable(part.occurred_at)}", was, now), f"{verb} ({_brief(now or was)})"


def _part_text(part: Part | None) -> str:
    if isinstance(part, Step):
        cells = [_readable(part.occurred_at), part.body, part.kind, part.description, part.text_url]
        return " – ".join(filter(None, cells))
    return f"{_person(part)}: {part.stated or part.choice}" if part else ""


def _provision(path: str, old: str, new: str) -> ProvisionChange:
    return ProvisionChange(path, None, Kind.MODIFIED if old and new else Kind.ADDED if new else Kind.REMOVED, old, new)


def _clause(what: str, old: str, new: str) -> str:
    if not old or not new:
        return f"{what} passou a ser “{_brief(new)}”" if new else f"{what} deixou de constar"
    if max(len(old), len(new)) > LONGEST_VALUE:
        return f"{what} mudou"
    return f"{what} mudou de “{old}” para “{new}”"


def _person(person: Legislator | Ballot) -> str:
    where = "/".join(filter(None, [person.party, person.state]))
    return f"{person.name} ({where})" if where else person.name


def _score(vote: Vote) -> str:
    totals = totals_of(vote)
    return "sim {}, não {}, abstenção {}".format(*totals) if totals else ""


def _readable(value: str) -> str:
    return match.expand(r"\3/\2/\1 \4").strip() if (match := _DATE.fullmatch(value)) else value


def _brief(text: str) -> str:
    return shorten(text, LONGEST_VALUE, placeholder="…").rstrip(".")
