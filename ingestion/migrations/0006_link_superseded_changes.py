"""Changes stored after an unapplied one: link them to it, correct their interval, and mark rejected wording."""

from typing import Any

from django.db import migrations

from ingestion.versions.rejected_wording import rejected_wording_in


def link(apps: Any, schema_editor: Any) -> None:
    changes = apps.get_model("ingestion", "Change")._base_manager.filter(minor=False)
    documents = changes.exclude(status="APPLIED").values_list("document", flat=True).order_by().distinct()
    for document in list(documents):
        earlier: list[Any] = []
        rejections: list[Any] = []
        for change in changes.filter(document=document).order_by("pk").defer("provisions", "links"):
            before = next((each for each in earlier if each.shown_until == change.detected_at), None)
            if before:
                change.supersedes_id = before.supersedes_id if before.doubt else before.pk
                change.previously_seen_at = before.previously_seen_at
            change.rejected_wording = rejected_wording_in(change, rejections)
            if before or change.rejected_wording:
                change.save(update_fields=["supersedes", "previously_seen_at", "rejected_wording"])
            if change.status != "APPLIED":
                earlier.insert(0, change)
            if change.status == "REJECTED" and not change.doubt:
                rejections.append(change)


class Migration(migrations.Migration):
    dependencies = [("ingestion", "0005_told_differences")]

    operations = [migrations.RunPython(link, migrations.RunPython.noop)]
