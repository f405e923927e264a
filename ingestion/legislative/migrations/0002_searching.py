import django.contrib.postgres.indexes
import django.db.models.functions.text
from django.contrib.postgres.operations import TrigramExtension
from django.db import migrations, models

import ingestion.legislative.searching


class Migration(migrations.Migration):
    dependencies = [
        ("legislative", "0001_initial"),
    ]

    operations = [
        TrigramExtension(),
        migrations.RunSQL(
            "CREATE FUNCTION legislative_folded(text) RETURNS text IMMUTABLE PARALLEL SAFE"
            " RETURN upper(unaccent('unaccent', $1))",
            "DROP FUNCTION legislative_folded",
        ),
        migrations.AddField(
            model_name="matter",
            name="searched",
            field=models.GeneratedField(
                db_persist=True,
                expression=ingestion.legislative.searching.Folded(
                    django.db.models.functions.text.Concat(
                        "designation",
                        models.Value("\n"),
                        "summary",
                        models.Value("\n"),
                        "keywords",
                        models.Value("\n"),
                        "authors",
                        output_field=models.TextField(),
                    )
                ),
                output_field=models.TextField(),
            ),
        ),
        migrations.AddField(
            model_name="vote",
            name="searched",
            field=models.GeneratedField(
                db_persist=True,
                expression=ingestion.legislative.searching.Folded(
                    django.db.models.functions.text.Concat(
                        "subject", models.Value("\n"), "description", output_field=models.TextField()
                    )
                ),
                output_field=models.TextField(),
            ),
        ),
        migrations.AddIndex(
            model_name="ballot",
            index=models.Index(fields=["name"], name="ballot_name"),
        ),
        migrations.AddIndex(
            model_name="ballot",
            index=models.Index(django.db.models.functions.text.Upper("party"), name="ballot_party"),
        ),
        migrations.AddIndex(
            model_name="matter",
            index=models.Index(fields=["kind"], name="matter_kind"),
        ),
        migrations.AddIndex(
            model_name="matter",
            index=models.Index(fields=["year"], name="matter_year"),
        ),
        migrations.AddIndex(
            model_name="matter",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["searched"], name="matter_searched", opclasses=["gin_trgm_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="vote",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["searched"], name="vote_searched", opclasses=["gin_trgm_ops"]
            ),
        ),
        migrations.RunSQL("ANALYZE legislative_matter, legislative_vote, legislative_ballot", migrations.RunSQL.noop),
    ]
