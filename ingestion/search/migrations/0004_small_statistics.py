from django.db import migrations

FILTERED = "id document_id source_id digest setting returned valid_from valid_to path article".split()
TEXTS = "terms words surroundings".split()


def statistics(filtered: int, texts: int) -> tuple[str, ...]:
    targets = dict.fromkeys(FILTERED, filtered) | dict.fromkeys(TEXTS, texts)
    return (
        *(f"ALTER TABLE search_passage ALTER {column} SET STATISTICS {target}" for column, target in targets.items()),
        f"ALTER INDEX passage_terms ALTER 1 SET STATISTICS {texts}",
    )


class Migration(migrations.Migration):
    dependencies = [("search", "0003_words")]

    # ANALYZE holds 300 whole rows for each unit of the highest target, which by default takes 100 MB here.
    # Searches force their plan, so the texts need no statistics.
    operations = [migrations.RunSQL(statistics(filtered=20, texts=0), statistics(filtered=-1, texts=-1))]
