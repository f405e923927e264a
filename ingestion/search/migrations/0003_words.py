from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("search", "0002_lasting_ids")]

    operations = [
        migrations.AddField("passage", "words", models.TextField(db_collation="C", db_default="")),
        migrations.AddField("passage", "surroundings", models.TextField(db_collation="C", db_default="")),
        # Compressing a row would slow both the indexer and every search that reads it.
        migrations.RunSQL(
            "ALTER TABLE search_passage SET (toast_tuple_target = 8160)",
            "ALTER TABLE search_passage RESET (toast_tuple_target)",
        ),
        # The earlier entries cannot answer the new queries, so searches count their documents as awaiting the index.
        migrations.RunSQL(
            "UPDATE ingestion_document SET indexed = false WHERE indexed AND id IN (SELECT document_id FROM search_progress)",
            migrations.RunSQL.noop,
        ),
    ]
