import pytest
from django.contrib.postgres.aggregates import ArrayAgg
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Count, Exists, OuterRef

from audit import log
from audit.models import AuditEvent
from ingestion.models import Context, Document, Source
from monitor.accounts.memberships import set_access, set_membership
from monitor.accounts.service import create_user
from monitor.accounts.visibility import can_see, seen_by, unrestricted

BUILT_BEFORE_ANY_SCOPE = Document.objects.values_list("title", flat=True)


@pytest.fixture
def member(db):
    return create_user("marta", "viewer")[0]


@pytest.fixture
def outsider(db):
    return create_user("otto", "curator")[0]


@pytest.fixture
def closed(member):
    for name in ("Aberto", "Fechado"):
        context = Context.objects.create(name=name)
        Document.objects.create(source=Source.objects.create(context=context, name=name), key=name, title=name)
    set_access(context, None, members=[member])
    return context


@pytest.mark.parametrize(
    "read",
    [
        lambda: BUILT_BEFORE_ANY_SCOPE.all(),
        lambda: Document._base_manager.values_list("source__context__name", flat=True),
        lambda: Document.objects.select_for_update().values_list("title", flat=True),
        lambda: Context.objects.annotate(n=Count("sources__documents")).filter(n=1).values_list("name", flat=True),
        lambda: Context.objects.exclude(sources__documents__title="").values_list("name", flat=True),
        lambda: Source.objects.filter(Exists(Document.objects.filter(source=OuterRef("pk")))).values_list(
            "name", flat=True
        ),
        lambda: Source.objects.values_list("name", flat=True).union(Document.objects.values_list("title")),
        lambda: Document.objects.aggregate(titles=ArrayAgg("title"))["titles"],
        lambda: Document.objects.all()[:5].aggregate(titles=ArrayAgg("title"))["titles"],
    ],
)
def test_a_query_of_any_shape_leaves_out_a_hidden_context(closed, member, outsider, read):
    admin = create_user("gestao", "admin")[0]
    for user, names in (
        (outsider, ["Aberto"]),
        (None, ["Aberto"]),
        *((u, ["Aberto", "Fechado"]) for u in (member, admin)),
    ):
        with seen_by(user):
            assert sorted(read()) == names
            with unrestricted():
                assert len(read()) == 2


def test_a_join_from_a_table_with_no_context_finds_nothing_hidden(closed, member, outsider):
    with seen_by(outsider):
        assert list(type(member).objects.filter(pk=member.pk).values_list("username", "contexts__name")) == [
            ("marta", None)
        ]


def test_the_audit_chain_holds_when_its_last_event_is_hidden(closed, outsider):
    log.record("SOURCE.UPDATED", None, closed.sources.get().pk)
    with seen_by(outsider):
        assert not AuditEvent.objects.filter(action="SOURCE.UPDATED").exists()
        log.record("ACCESS.DENIED", outsider)
    assert list(log.broken_links()) == []


@pytest.mark.parametrize(
    "lose",
    [
        lambda context, user: set_membership(context, user, None, member=False),
        lambda context, user: set_access(context, None, members=[]),
        lambda context, user: user.delete(),
    ],
)
def test_a_context_that_loses_its_last_member_stays_closed(closed, member, outsider, lose):
    lose(closed, member)
    assert not closed.members.exists()
    assert not can_see(outsider, closed.pk)
    set_access(closed, None, restricted=False)
    assert can_see(outsider, closed.pk)


def test_a_membership_does_not_restrict_an_open_context(closed, member, outsider):
    set_membership(open_one := Context.objects.get(name="Aberto"), member, None, member=True)
    assert can_see(outsider, open_one.pk)


def test_only_admins_choose_members_and_each_choice_is_audited(closed, member, outsider):
    with pytest.raises(PermissionDenied):
        set_access(closed, outsider, members=[outsider])
    with pytest.raises(ValidationError):
        set_access(closed, None, members=[outsider], restricted=False)
    set_access(closed, None, members=[outsider])
    events = AuditEvent.objects.filter(action__startswith="CONTEXT.").order_by("pk")
    assert [(event.action.removeprefix("CONTEXT."), event.details.get("user")) for event in events] == [
        ("RESTRICTED", None),
        ("MEMBER_ADDED", "marta"),
        ("MEMBER_ADDED", "otto"),
        ("MEMBER_REMOVED", "marta"),
    ]
