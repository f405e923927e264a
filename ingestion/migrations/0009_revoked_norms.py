from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingestion", "0008_keep_written_notes"),
    ]

    operations = [
        migrations.AddField(
            model_name="snapshot",
            name="revocation",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="revocation_cause",
            field=models.CharField(
                blank=True,
                choices=[("REVOKED", "Revogada"), ("LAPSED", "Sem vigência")],
                db_default="",
                default="",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="version",
            name="in_force",
            field=models.BooleanField(default=True, verbose_name="atual"),
        ),
    ]
