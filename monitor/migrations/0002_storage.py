from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("monitor", "0001_initial"),
    ]

    operations = [
        # Every run marks its targets. With room for a second copy of each row, the table does not grow by it.
        migrations.RunSQL(
            "ALTER TABLE monitor_target SET (fillfactor = 45)", "ALTER TABLE monitor_target RESET (fillfactor)"
        ),
        migrations.RemoveIndex(
            model_name="job",
            name="job_waiting",
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("holder", None), ("stage", "fetch")),
                fields=["host", "priority", "position", "id", "not_before"],
                name="job_to_fetch",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("holder", None), ("stage", "ingest")),
                fields=["priority", "position", "id"],
                name="job_to_ingest",
            ),
        ),
    ]
