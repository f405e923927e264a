from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("alerts", "0009_assignments_and_reports")]

    operations = [
        migrations.AddField(
            "subscription", "query", models.TextField(blank=True, db_default="", default="", verbose_name="pesquisa")
        ),
    ]
