"""Who sees which contexts. This is the one place that decides it.

Inside `seen_by(user)`, every query that Django builds leaves out the rows of the contexts hidden from that user: see
`scoped_db`. Each request runs inside it, so a page or an endpoint has no filter to remember. Work done for someone
outside a request, such as a message, enters it by itself.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Q, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponseBase, StreamingHttpResponse

from ingestion.models import Context

Viewer = User | AnonymousUser | None  # with no user, only the open contexts are seen
Hidden = frozenset[int]  # ids of contexts

_hidden: ContextVar[Callable[[], Hidden]] = ContextVar("hidden contexts", default=frozenset)


def hidden_from(user: Viewer) -> Hidden:
    """The restricted contexts that the user is no member of. Admins see all, and a deactivated user is no member."""
    if user and user.is_active and user.is_superuser:
        return frozenset()
    with unrestricted():
        restricted = Context.objects.filter(restricted=True).order_by()
        if user and user.is_active:
            restricted = restricted.exclude(members=user.pk)
        return frozenset(restricted.values_list("pk", flat=True))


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
    return hiding(hidden_from(user))


def hiding(contexts: Hidden) -> AbstractContextManager[None]:
    return _scope(lambda: contexts)


def unrestricted() -> AbstractContextManager[None]:
    """For bookkeeping that must take every row into account. Nothing read inside it may be shown."""
    return _scope(frozenset)


def hidden_now() -> Hidden:
    """What is being left out. A cache's key must include it, and SQL written by hand must apply it."""
    return _hidden.get()()


def scope_requests(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], HttpResponseBase]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        hidden = _of_request(request)
        with _scope(hidden):
            response: HttpResponseBase = get_response(request)
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            response.streaming_content = _streamed(response, hidden)
        return response

    return middleware


def _of_request(request: HttpRequest) -> Callable[[], Hidden]:
    """Asked at each query, because the API learns its user only inside the view."""
    known: dict[int | None, Hidden] = {}

    def hidden() -> Hidden:
        if (user := request.user).pk not in known:
            known[user.pk] = hidden_from(user)
        return known[user.pk]

    return hidden


def _streamed(content: Iterable[bytes], hidden: Callable[[], Hidden]) -> Iterator[bytes]:
    """A streamed answer runs its queries after the view has returned."""
    chunks = iter(content)

    def next_chunk() -> bytes | None:
        with _scope(hidden):
            return next(chunks, None)

    return iter(next_chunk, None)


@contextmanager
def _scope(hidden: Callable[[], Hidden]) -> Iterator[None]:
    previous = _hidden.set(hidden)
    try:
        yield
    finally:
        _hidden.reset(previous)
