from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ingestion", "0001_initial")]

    operations = [
        # Every check dates its document. With room for a second copy of each row, the table does not grow by it.
        migrations.RunSQL(
            "ALTER TABLE ingestion_document SET (fillfactor = 45)", "ALTER TABLE ingestion_document RESET (fillfactor)"
        ),
    ]
