from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingestion", "0013_selector_languages"),
        ("norms", "0003_what_restricted_texts_say"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="citation",
            name="citation_norm",
        ),
        migrations.RemoveIndex(
            model_name="citation",
            name="citation_article",
        ),
        migrations.AddIndex(
            model_name="citation",
            index=models.Index(
                condition=models.Q(("norm__isnull", False)), fields=["norm", "id"], name="citation_norm"
            ),
        ),
        migrations.AddIndex(
            model_name="citation",
            index=models.Index(
                condition=models.Q(("norm__isnull", False)), fields=["norm", "article", "id"], name="citation_article"
            ),
        ),
    ]
