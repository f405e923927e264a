"""What people do with norms. Each use case raises ValidationError for bad input, and writes its own audit event."""

from collections.abc import Collection, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion import norms
from ingestion.models import Document, Source
from ingestion.norms.norm import KINDS, slug
from monitor.accounts.visibility import hidden_from, hidden_now, hiding, unrestricted
from monitor.models.norms import DocumentNorm, Norm, PopularName
from monitor.norms import queue, registry

NAME_LENGTHS = range(3, 121)


def parse(typed: str) -> norms.Norm:
    """The norm that a person means by "Lei 8.078/1990", "CLT" or a URN. It always has a key."""
    value = norms.parse_norm(typed, registry.known_names())
    if value is None or value.kind not in KINDS:
        raise ValidationError(
            _("Norma não reconhecida. Escreva, por exemplo, “Lei 8.078/1990”, “CLT” ou uma URN do LexML."),
            code="unknown_norm",
        )
    if value.key is None:
        raise ValidationError(
            _("Falta o ano, ou quem editou a norma. Para uma norma municipal, use a URN: %(example)s.")
            % {"example": "urn:lex:br;sao.paulo;campinas:municipal:lei:2020;123"},
            code="unsure_norm",
        )
    return value


def norm_named(typed: str) -> Norm:
    """Its row, made if need be, since people may follow a norm that no document shows or cites."""
    value = parse(typed)
    if known := Norm.objects.filter(key=value.key).first():
        return known  # nothing is written, since a member may have copied the day from a restricted text
    with unrestricted():
        [row] = registry.rows_of([value]).values()
    # If only hidden documents mention it, it comes with none of their facts.
    bare = Norm(pk=row.pk, key=row.key, urn=value.urn or row.key, name=value.name)
    return Norm.objects.filter(pk=row.pk).first() or bare


@transaction.atomic
def correct_identity(document: Document, typed: str, actor: User | None) -> None:
    """Say which norm a document is. An empty `typed` says that it is none. The pass then reads it again."""
    urn = (parse(typed).urn or "") if typed.strip() else ""
    identity = _locked_identity(document)
    before = identity.norm.urn if identity.norm else None
    identity.corrected_urn, identity.corrected_at, identity.corrected_by = urn, timezone.now(), actor
    identity.save()
    queue.add_corrected(document)
    log.record(
        "NORM.IDENTITY_CORRECTED", actor, document.source_id, document=document.pk, before=before, after=urn or None
    )


@transaction.atomic
def undo_correction(document: Document, actor: User | None) -> None:
    """Drop the curator's correction, so that the norm is again read from the text."""
    identity = _locked_identity(document)
    if identity.corrected_at:
        before = identity.corrected_urn or None
        identity.corrected_urn, identity.corrected_at, identity.corrected_by = "", None, None
        identity.save()
        queue.add_corrected(document)
        log.record("NORM.CORRECTION_UNDONE", actor, document.source_id, document=document.pk, before=before)


@transaction.atomic
def add_name(norm: Norm, name: str, actor: User | None) -> None:
    """Give a norm a popular name. The stored texts are then read again, to find it in them."""
    name = " ".join(name.split())
    if len(name) not in NAME_LENGTHS or not slug(name) or not name.isprintable():
        raise ValidationError(_("O nome deve ter de 3 a 120 caracteres, com letras."), code="bad_name")
    if meant := norms.parse_norm(name):
        raise _taken(name, meant.name)
    given = PopularName.objects.filter(slug=slug(name), document=None)
    before = given.count()
    _give(norm, name, _sole_knowers(norm, hidden_from(None) - hidden_now()) or [None])
    if other := given.exclude(norm=norm).select_related("norm").first():
        raise _taken(name, other.norm.name)
    if given.count() > before:
        queue.add_all()
        log.record("NORM.NAME_ADDED", actor, norm=norm.urn, name=name)


def restrict_names(sources: Collection[int], **_signal: Any) -> None:
    """These sources' audience has changed, and so may have that of the names given to their norms."""
    with unrestricted():
        contexts = set(Source.objects.filter(pk__in=sources).values_list("context", flat=True))
        restricted = hidden_from(None)
        for name in PopularName.objects.filter(document=None, context=None).select_related("norm"):
            if _sole_knowers(name.norm, restricted & contexts):
                name.delete()
                _give(name.norm, name.name, _sole_knowers(name.norm, restricted))


def _give(norm: Norm, name: str, context_ids: Iterable[int | None]) -> None:
    rows = [PopularName(norm=norm, name=name, slug=slug(name), context_id=pk) for pk in context_ids]
    PopularName.objects.bulk_create(rows, ignore_conflicts=True)


def _sole_knowers(norm: Norm, context_ids: Collection[int]) -> list[int]:
    """Those of these restricted contexts that know the norm. None of them, if an open context does."""
    restricted = hidden_from(None)

    def is_seen(*shown: int) -> bool:
        with hiding(restricted.difference(shown) | {0}):  # with nothing to hide, every norm would be seen
            return Norm.objects.filter(pk=norm.pk).exists()

    return [] if not context_ids or is_seen() else list(filter(is_seen, sorted(context_ids)))


@transaction.atomic
def remove_name(name: PopularName, actor: User | None) -> None:
    if name.document_id:
        raise ValidationError(_("Este nome vem do texto de um documento, e não pode ser removido."), code="learnt")
    if PopularName.objects.filter(pk=name.pk).delete()[0]:
        queue.add_all()
        log.record("NORM.NAME_REMOVED", actor, norm=name.norm.urn, name=name.name)


def _taken(name: str, owner: str) -> ValidationError:
    message = _("“%(name)s” já designa uma norma: %(owner)s.") % {"name": name, "owner": owner}
    return ValidationError(message, code="name_taken")


def _locked_identity(document: Document) -> DocumentNorm:
    DocumentNorm.objects.get_or_create(document=document)
    return DocumentNorm.objects.select_for_update().get(document=document)
