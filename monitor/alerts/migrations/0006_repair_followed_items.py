"""Release 0.2.0 stored item 12.11.2.1 as article 121121.

Its audit log holds the number without its dots too, so the evidence is in the documents that a subscription follows.
"""

import re
from collections import defaultdict
from typing import Any

from django.db import migrations

Meanings = defaultdict[tuple[str, tuple[str, int] | None], set[str]]

LONGEST_ARTICLE = 4  # digits
_NUMBER = re.compile(r"\d{2,}(?:-[A-Z]+)?")
_ITEM = re.compile(r"(?:^|, )(\d+(?:\.\d+)*)(?:-?([A-Z]))?(?=,| \(|$)")


def repair(apps: Any, schema_editor: Any) -> None:
    subscriptions = list(apps.get_model("alerts", "Subscription").objects.exclude(articles=[]))
    numbers = {term for each in subscriptions for term in each.articles if _NUMBER.fullmatch(term)}
    if not numbers:
        return
    meanings = _meanings(apps.get_model("search", "Passage"), numbers)
    for subscription in subscriptions:
        followed: list[str] = []
        doubtful: list[str] = []
        for term in subscription.articles:
            terms, is_sure = _repaired(subscription, term, meanings) if term in numbers else ([term], True)
            followed += terms
            doubtful += [] if is_sure else [term]
        subscription.articles, subscription.articles_to_confirm = list(dict.fromkeys(followed)), doubtful
        subscription.save(update_fields=["articles", "articles_to_confirm"])


def _meanings(passages: Any, numbers: set[str]) -> Meanings:
    """By stored number and scope, what it may have been: an item, or the number itself."""
    found: Meanings = defaultdict(set)
    owners = ("document_id", "source_id", "source__context_id")

    def note(number: str, meaning: str, ids: list[int]) -> None:
        for scope in [*zip(("document", "connection", "context"), ids, strict=True), None]:
            found[number, scope].add(meaning)

    for article, *ids in passages.objects.filter(article__in=numbers).values_list("article", *owners).distinct():
        note(article, article, ids)
    items = passages.objects.filter(article="", path__regex=r"(^|, )\d").values_list("path", *owners)
    for path, *ids in items.iterator():
        if item := _ITEM.search(path):
            suffix = f"-{item[2]}" if item[2] else ""
            if (number := item[1].replace(".", "").lstrip("0") + suffix) in numbers:
                note(number, item[1] + suffix, ids)
    return found


def _repaired(subscription: Any, number: str, meanings: Meanings) -> tuple[list[str], bool]:
    """What to follow in place of a stored number, and whether that is certain. In doubt it follows more, not less."""
    scopes = [(name, getattr(subscription, f"{name}_id")) for name in ("document", "connection", "context")]
    scope = next((scope for scope in scopes if scope[1]), None)
    found = meanings[number, scope]
    may_be_article = len(number.partition("-")[0]) <= LONGEST_ARTICLE
    if not found or number in found:
        return [number], found == {number}
    if may_be_article and not (subscription.document_id or subscription.connection_id):
        return [number, *sorted(found)], False  # a source added later may have that article
    return sorted(found), len(found) == 1


class Migration(migrations.Migration):
    dependencies = [("alerts", "0005_articles_to_confirm"), ("search", "0001_initial")]

    operations = [migrations.RunPython(repair, migrations.RunPython.noop)]
