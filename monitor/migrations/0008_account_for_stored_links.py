"""Gives the ledger what earlier releases knew of each address, so that an upgrade alerts no one."""

from typing import Any

from django.db import migrations
from django.db.models import Q
from django.utils import timezone

from ingestion.versions.identity import identify

BASELINE = 0
FILE, FILE_ELSEWHERE = 1, 2


def account_for_links(apps: Any, schema_editor: Any) -> None:
    sites = apps.get_model("monitor", "Connection").objects.exclude(strategy="API_CURSOR")
    jobs = apps.get_model("monitor", "Job").objects.all()
    for site in sites.iterator():
        targets = site.targets.defer("packed_reading")
        last = site.runs.filter(Q(aborted=False) | Q(cancelled=True), kind="SYNC").order_by("-id").first()
        owes_links = last is not None and bool(last.pages_skipped or last.cancelled or last.status == "RUNNING")
        keys = set(site.documents.values_list("key", flat=True))
        listed: set[str] = set()
        for page in targets.exclude(links=None).iterator(chunk_size=200):
            listed.update(link[0] for link in page.links)
            # A link that was listed and is not waiting its turn was out of reach. Reaching it now is no news.
            links = [
                [url, leads, since if owes_links and identify(url, site.revision_pattern).key not in keys else BASELINE]
                for url, leads, since in page.links
            ]
            if links != page.links:
                targets.filter(pk=page.pk).update(links=links)
        _place_documents(targets)
        _remember_failures(targets)
        _hide_abandoned(targets.exclude(url=site.url).exclude(pk__in=jobs.values("target")), listed)
    _name_problems(apps.get_model("monitor", "Run").objects.filter(assessed=False).exclude(status="RUNNING"))


def _place_documents(targets: Any) -> None:
    """One that is no longer listed is taken for a file that the root linked, which every depth above 0 allows."""
    for role, leads in (("", FILE), ("elsewhere", FILE_ELSEWHERE)):
        targets.filter(role=role).update(hint={"place": [leads, 1, None, 1, ""]}, role="")


def _remember_failures(targets: Any) -> None:
    now = timezone.now()
    failing = targets.filter(failures__gt=0)
    failing.update(problem="OTHER", problem_since=now, failed_at=now)
    failing.filter(misses__gt=0).update(problem="NOT_FOUND")
    failing.filter(Q(worked=False, misses__gt=0) | Q(misses__gte=2)).update(dead=True)


def _hide_abandoned(targets: Any, listed: set[str]) -> None:
    """Older revisions, a former host's addresses and broken links long dropped start afresh if they are listed."""
    for pk, url, failures in targets.filter(worked=False, document=None, dead=False).values_list(
        "pk", "url", "failures"
    ):
        if not failures or url not in listed:
            targets.filter(pk=pk).update(replaced_by=pk)


def _name_problems(runs: Any) -> None:
    for run in runs.iterator():
        has_other_cause = len(run.error.splitlines()) > bool(run.pages_skipped)
        if run.pages_failed or run.list_emptied or has_other_cause:
            failed = run.checks.filter(outcome__in=("BLOCKED", "FAILED")).values_list("problem", flat=True)
            runs.filter(pk=run.pk).update(problem=failed.first() or "OTHER")


class Migration(migrations.Migration):
    dependencies = [("monitor", "0007_run_cookies")]

    operations = [migrations.RunPython(account_for_links, migrations.RunPython.noop)]
