"""Marks the dates that earlier backfills gave, which only the audit log recorded."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from django.db import migrations


def mark_imported_moments(apps: Any, _editor: Any) -> None:
    captures: defaultdict[int, dict[datetime, str]] = defaultdict(dict)
    for event in apps.get_model("audit", "AuditEvent").objects.filter(action="DOCUMENT.BACKFILLED").order_by("-pk"):
        for capture in event.details["captures"]:
            at, _sha256, name = capture.split(" ", 2)
            captures[event.details["document"]][datetime.fromisoformat(at).astimezone(UTC)] = name
    for document in apps.get_model("ingestion", "Document").objects.filter(pk__in=list(captures)):
        names = captures[document.pk]
        changes = apps.get_model("ingestion", "Change")._base_manager.filter(document=document)
        checked = set(changes.values_list("detected_at", flat=True))
        watched = set(changes.values_list("new_version", flat=True))
        imported = set()
        for version in document.versions.all():
            imported |= {version.valid_from, version.valid_to}
            if version.pk not in watched or version.left_after in names:
                imported.add(version.left_after)
        # The log leaves out a capture that said nothing new, though its date may bound a version that was split.
        document.imported_moments = {
            at.astimezone(UTC).isoformat(): names.get(at, "uma captura antiga") for at in imported - checked if at
        }
        document.save(update_fields=["imported_moments"])


class Migration(migrations.Migration):
    dependencies = [("ingestion", "0010_imported_moments"), ("audit", "0001_initial")]

    operations = [migrations.RunPython(mark_imported_moments, migrations.RunPython.noop)]
