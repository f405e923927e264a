"""Why a subscription that is switched on would tell no one, or never match."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from django.core.cache import cache
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ingestion.models import Context, Document, Version
from ingestion.reading.structure import address_or_none
from ingestion.search.articles import missing_addresses
from monitor.accounts.visibility import Hidden, can_see, hidden_from
from monitor.alerts.clipping.coverage import lacks_gazette
from monitor.alerts.routing import reach
from monitor.models.alerts import Subscription
from monitor.models.norms import DocumentNorm, Norm

# Articles are not looked for in a larger collection, whose next document may well have them.
MOST_DOCUMENTS_SEARCHED = 10
CACHE_SECONDS = 86_400
RELATED = ("owner", "channel", "context", "connection", "norm", "document__source__connection")  # all that is read here


class Code(models.TextChoices):
    OWNER_INACTIVE = "OWNER_INACTIVE", _("A conta de quem assina foi desativada.")
    NO_ADDRESS = "NO_ADDRESS", _("A conta de quem assina não tem e-mail.")
    NO_MAIL_SERVER = "NO_MAIL_SERVER", _("O envio de e-mail não está configurado (DATTA_EMAIL_URL).")
    NO_FEED = "NO_FEED", _("O feed está desligado. Crie um endereço para ele.")
    FEED_REVOKED = "FEED_REVOKED", _("O endereço do feed deixou de valer com a conta de quem o criou. Crie outro.")
    CHANNEL_DISABLED = "CHANNEL_DISABLED", _("O canal foi desativado porque o destino respondeu HTTP 410.")
    CHANNEL_UNREADABLE = "CHANNEL_UNREADABLE", _("O endereço do canal foi guardado com outra DATTA_SECRET_KEY.")
    DELIVERIES_FAILING = "DELIVERIES_FAILING", _("Há entregas falhando. Veja o registro de entregas.")
    SOURCE_ARCHIVED = "SOURCE_ARCHIVED", _("A fonte está arquivada e não é mais verificada.")
    OUTSIDE_CONTEXT = "OUTSIDE_CONTEXT", _("A fonte não pertence mais ao contexto escolhido.")
    NO_GAZETTE = "NO_GAZETTE", _("Nenhuma fonte coleta o DOU, ou uma das seções escolhidas.")
    OUTSIDE_NORM = "OUTSIDE_NORM", _("O documento escolhido não é mais reconhecido como desta norma.")
    NORM_ELSEWHERE = (
        "NORM_ELSEWHERE",
        _("A fonte ou o contexto escolhido não guarda esta norma. Só haverá aviso dos atos publicados ali."),
    )
    OWNER_NOT_MEMBER = (
        "OWNER_NOT_MEMBER",
        _("Quem assina não é membro deste contexto restrito. Se for de um canal, basta que um membro a salve."),
    )
    FEED_RESTRICTED = (
        "FEED_RESTRICTED",
        _("O feed de um canal compartilhado não mostra contextos restritos. Cada membro pode ter o seu."),
    )
    RESTRICTED_LEFT_OUT = (
        "RESTRICTED_LEFT_OUT",
        _("Este canal não recebe os contextos restritos: %(names)s. Para incluir um, um membro deve assiná-lo."),
    )
    NORM_REVOKED = "NORM_REVOKED", _("A norma foi revogada ou perdeu a vigência.")
    ARTICLE_MISSING = "ARTICLE_MISSING", _("O texto atual não tem: %(names)s. Só haverá aviso se passar a ter.")
    ARTICLE_TO_CONFIRM = (
        "ARTICLE_TO_CONFIRM",
        _("Itens eram guardados sem os pontos (1.2 como 12). Confira o que você quis dizer com %(names)s, e salve."),
    )


class Problem(NamedTuple):
    code: Code
    names: str = ""

    @property
    def message(self) -> str:
        return str(self.code.label) % {"names": self.names}


class Problems:
    """Reads what all subscriptions share once, for a list of them."""

    def of(self, subscription: Subscription) -> list[Problem]:
        found = [
            Problem(code)
            for code in (
                *self._of_destination(subscription),
                *self._of_access(subscription),
                *_of_scope(subscription),
                *_of_norm(subscription),
            )
        ]
        if left_out := self._left_out(subscription):
            found.append(Problem(Code.RESTRICTED_LEFT_OUT, "; ".join(left_out)))
        if missing := _missing_articles(subscription):
            found.append(Problem(Code.ARTICLE_MISSING, "; ".join(missing)))
        if subscription.articles_to_confirm:
            found.append(Problem(Code.ARTICLE_TO_CONFIRM, "; ".join(subscription.articles_to_confirm)))
        return found

    @cached_property
    def _failing_lanes(self) -> set[str]:
        return reach.failing_lanes()

    @cached_property
    def _restricted(self) -> Hidden:
        return hidden_from(None)

    @cached_property
    def _restricted_names(self) -> dict[int, str]:
        """Only those that the reader sees."""
        return dict(Context.objects.filter(pk__in=self._restricted).values_list("pk", "name"))

    def _left_out(self, subscription: Subscription) -> list[str]:
        """The restricted contexts that a subscription to all would seem to cover, and its channel never hears of."""
        if not subscription.channel_id or subscription.named_context_id or not self._restricted_names:
            return []
        told: set[int] = set()
        for each in reach.with_hidden(Subscription.objects.active().filter(channel=subscription.channel_id)):
            reached = {each.named_context_id} if each.named_context_id else self._restricted
            told |= reached - each.hidden
        return [name for pk, name in self._restricted_names.items() if pk not in told]

    def _of_access(self, subscription: Subscription) -> Iterator[Code]:
        if (context_id := subscription.named_context_id) and context_id in self._restricted:
            if not can_see(subscription.owner, context_id):
                yield Code.OWNER_NOT_MEMBER
            if subscription.channel_id and subscription.feed_key:
                yield Code.FEED_RESTRICTED

    def _of_destination(self, subscription: Subscription) -> Iterator[Code]:
        channel, recipients = subscription.channel, reach.of_subscription(subscription)
        if channel is None and not subscription.owner.is_active:
            yield Code.OWNER_INACTIVE
            return
        if channel and channel.disabled_at:
            yield Code.CHANNEL_DISABLED
        elif channel and channel.unreadable_secrets():
            yield Code.CHANNEL_UNREADABLE
        elif subscription.via == Subscription.Via.EMAIL and not recipients:
            yield Code.NO_ADDRESS
        elif any(map(reach.lacks_mail_server, recipients)):
            yield Code.NO_MAIL_SERVER
        elif any(recipient.lane in self._failing_lanes for recipient in recipients):
            yield Code.DELIVERIES_FAILING
        if subscription.feed_revoked:
            yield Code.FEED_REVOKED
        elif subscription.via == Subscription.Via.FEED and not subscription.feed_key:
            yield Code.NO_FEED


def _of_scope(subscription: Subscription) -> Iterator[Code]:
    source = subscription.document.source.connection if subscription.document else subscription.connection
    if source and source.archived_at:
        yield Code.SOURCE_ARCHIVED
    if source and not reach.covers(subscription, source):
        yield Code.OUTSIDE_CONTEXT
    if lacks_gazette(subscription):
        yield Code.NO_GAZETTE


def is_of_another_norm(subscription: Subscription) -> bool:
    """Whether it names both a norm and a document, and the document was read and is not that norm."""
    if not (subscription.norm_id and subscription.document_id):
        return False
    read = DocumentNorm.objects.filter(Q(pk=subscription.document_id) | Q(document__part_of=subscription.document_id))
    norms = set(read.values_list("norm", flat=True))
    return bool(norms) and subscription.norm_id not in norms


def _of_norm(subscription: Subscription) -> Iterator[Code]:
    if not (norm := subscription.norm):
        return
    if norm.status in (Norm.Status.REVOKED, Norm.Status.LAPSED):
        yield Code.NORM_REVOKED
    if is_of_another_norm(subscription):
        yield Code.OUTSIDE_NORM
    elif (subscription.connection_id or subscription.context_id) and not _followed_versions(subscription).exists():
        yield Code.NORM_ELSEWHERE


def _followed_versions(subscription: Subscription) -> models.QuerySet[Version]:
    scope = {
        "document": subscription.document_id,
        "document__source": subscription.connection_id,
        "document__source__context": subscription.context_id,
        "document__identity__norm": subscription.norm_id,
    }
    return Version.objects.filter(in_force=True, **{name: pk for name, pk in scope.items() if pk}).order_by()


def _missing_articles(subscription: Subscription) -> list[str]:
    """The followed articles that no followed document has. It is only a warning: an amendment may add them."""
    if not subscription.articles:
        return []
    current = _followed_versions(subscription)
    versions = sorted(current.values_list("document", "pk", "snapshot__reader")[: MOST_DOCUMENTS_SEARCHED + 1])
    if not 0 < len(versions) <= MOST_DOCUMENTS_SEARCHED:
        return []
    key = f"missing-articles:{sha256(repr((versions, subscription.articles)).encode()).hexdigest()}"
    documents = Document.objects.filter(pk__in=[document for document, _pk, _reader in versions])
    return cache.get_or_set(key, lambda: _absent(subscription.articles, documents), CACHE_SECONDS) or []


def _absent(articles: list[str], documents: models.QuerySet[Document]) -> list[str]:
    missing = [address for typed in articles if (address := address_or_none(typed))]
    for document in documents.select_related("source"):
        if missing:
            missing = missing_addresses(document, missing)
    return [address.name for address in missing]
