from django.db import migrations

START_THREADS = """
INSERT INTO ingestion_note (change_id, author_id, text, created_at)
SELECT id, reviewed_by_id, review_note, reviewed_at FROM ingestion_change
WHERE review_note <> '' AND reviewed_by_id IS NOT NULL AND reviewed_at IS NOT NULL ORDER BY id
"""


class Migration(migrations.Migration):
    dependencies = [("ingestion", "0007_notes")]

    operations = [migrations.RunSQL(START_THREADS, migrations.RunSQL.noop)]
