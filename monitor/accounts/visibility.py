"""Who sees which contexts. This is the one place that decides it.

Inside `seen_by(user)`, every query that Django builds leaves out the rows of the contexts hidden from that user: see
`scoped_db`. Each request runs inside it, so a page or an endpoint has no filter to remember. Work done for someone
outside a request, such as a message, enters it by itself.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from django.contrib.auth.models import AnonymousUser, User
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Exists, Q, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponseBase, StreamingHttpResponse

from ingestion.models import Context

Viewer = User | AnonymousUser | None  # with no user, only the open contexts are seen
Hidden = frozenset[int]  # ids of contexts


class Scope(NamedTuple):
    hidden: Hidden = frozenset()
    viewer_id: int | None = None


_current: ContextVar[Callable[[], Scope]] = ContextVar("scope", default=Scope)


def hidden_from_each(users: Collection[Viewer]) -> dict[Viewer, Hidden]:
    """The restricted contexts that each is no member of. Admins see all, and a deactivated user is no member."""
    active = {user.pk for user in users if user and user.is_active}
    hidden: dict[Viewer, Hidden] = {
        user: frozenset() for user in users if user and user.is_active and user.is_superuser
    }
    if others := set(users) - hidden.keys():
        theirs = ArrayAgg("members", filter=Q(members__in=active), default=[])
        with unrestricted():
            members = list(Context.objects.filter(restricted=True).order_by().values_list("pk").annotate(ids=theirs))
        hidden |= {user: frozenset(pk for pk, ids in members if not (user and user.pk in ids)) for user in others}
    return hidden


def hidden_from(user: Viewer) -> Hidden:
    return hidden_from_each([user])[user]


def can_see(user: Viewer, context_id: int) -> bool:
    return context_id not in hidden_from(user)


def those_who_see(users: QuerySet[User], context_id: int) -> QuerySet[User]:
    """`can_see` for many active users at once."""
    with unrestricted():
        restricted = Context.objects.filter(pk=context_id, restricted=True).first()
        members = list(restricted.members.values_list("pk", flat=True)) if restricted else None
    return users if members is None else users.filter(Q(is_superuser=True) | Q(pk__in=members))


def seen_by(user: Viewer) -> AbstractContextManager[None]:
    """Querysets are lazy: what counts is where one is read, not where it is built."""
    scope = _scope_of(user)
    return _inside(lambda: scope)


def hiding(contexts: Hidden) -> AbstractContextManager[None]:
    return _inside(lambda: Scope(contexts))


def unrestricted() -> AbstractContextManager[None]:
    """For bookkeeping that must take every row into account. Nothing read inside it may be shown."""
    return _inside(Scope)


def current_scope() -> Scope:
    return _current.get()()


def hidden_now() -> Hidden:
    """What is being left out. A cache's key must include it, and SQL written by hand must apply it."""
    return current_scope().hidden


def alike_in_audience(context_id: int) -> QuerySet[Context]:
    """The contexts whose documents may share what is read from them: all the open ones, or a restricted one alone."""
    contexts = Context.objects.order_by()
    is_open = Exists(contexts.filter(pk=context_id, restricted=False))
    return contexts.filter(Q(pk=context_id) | Q(is_open, restricted=False))


def scope_requests(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], HttpResponseBase]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        scope = _of_request(request)
        with _inside(scope):
            response: HttpResponseBase = get_response(request)
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            response.streaming_content = _streamed(response, scope)
        return response

    return middleware


def _scope_of(user: Viewer) -> Scope:
    return Scope(hidden_from(user), user.pk if user else None)


def _of_request(request: HttpRequest) -> Callable[[], Scope]:
    """Asked at each query, because the API learns its user only inside the view."""
    known: dict[int | None, Scope] = {}

    def scope() -> Scope:
        if (user := request.user).pk not in known:
            known[user.pk] = _scope_of(user)
        return known[user.pk]

    return scope


def _streamed(content: Iterable[bytes], scope: Callable[[], Scope]) -> Iterator[bytes]:
    """A streamed answer runs its queries after the view has returned."""
    chunks = iter(content)

    def next_chunk() -> bytes | None:
        with _inside(scope):
            return next(chunks, None)

    return iter(next_chunk, None)


@contextmanager
def _inside(scope: Callable[[], Scope]) -> Iterator[None]:
    previous = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(previous)
