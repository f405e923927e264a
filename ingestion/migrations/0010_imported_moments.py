from django.db import migrations, models

from ingestion.db.alphabet import folded


class Migration(migrations.Migration):
    dependencies = [("ingestion", "0009_revoked_norms")]

    operations = [
        migrations.AlterModelOptions(
            name="context",
            options={
                "ordering": [folded("name").asc(), "name"],
                "verbose_name": "contexto",
                "verbose_name_plural": "contextos",
            },
        ),
        migrations.AddField(
            model_name="document",
            name="imported_moments",
            field=models.JSONField(blank=True, editable=False, null=True),
        ),
    ]
