from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]

    operations = [
        migrations.AddField("passage", "setting", models.BigIntegerField(db_default=0)),
        migrations.AddField("passage", "returned", models.BooleanField(db_default=False)),
        # The stored passages have other ids and limits, so search must not serve them until they are made again.
        migrations.RunSQL("UPDATE ingestion_document SET indexed = false WHERE indexed", migrations.RunSQL.noop),
    ]
