"""Querido Diário's gazettes were known by their whole address. From now on its path alone names each one."""

import re
from typing import Any
from urllib.parse import urlsplit

from django.db import migrations

STORED = re.compile(r"https?://.*?/+(\d{7}/\d{4}-\d\d-\d\d/[^/?#]+)(?:\?.*)?", re.IGNORECASE)


def key_by_path(apps: Any, schema_editor: Any) -> None:
    for source in apps.get_model("monitor", "Connection").objects.filter(connector="querido-diario"):
        keys: dict[str, str] = {}
        for target in source.targets.filter(hint__has_key="key").only("hint", "connection").iterator():
            _rekey(target.hint, keys)
            target.save(update_fields=["hint"])
        for owed in source.cursor.get("owed", {}).values():
            if "key" in owed["hint"]:
                _rekey(owed["hint"], keys)
        if own := source.cursor.get("own"):
            own["left"] = [keys.get(key, key) for key in own.get("left", ())]
        source.save(update_fields=["cursor"])
        # A gazette that a change of host had stored twice goes on in its newer document. The older one stays whole.
        taken = set()
        for pk, old in source.documents.order_by("-pk").values_list("pk", "key"):
            if (new := keys.get(old, old)) not in taken:
                taken.add(new)
                source.documents.filter(pk=pk).update(key=new)


def _rekey(hint: dict[str, Any], keys: dict[str, str]) -> None:
    old, parts = hint["key"], urlsplit(hint["key"])
    if parts.scheme in ("http", "https"):
        territory, stored = hint["metadata"].get("territory_id", ""), STORED.fullmatch(old)
        path = f"{territory}{parts.path}{'?' * bool(parts.query)}{parts.query}"
        hint["key"] = keys[old] = stored[1] if stored else path


class Migration(migrations.Migration):
    dependencies = [("monitor", "0010_sign_in")]

    operations = [migrations.RunPython(key_by_path, migrations.RunPython.noop)]
