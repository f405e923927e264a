import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("norms", "0002_bills_of_restricted_contexts")]

    operations = [
        migrations.AddField("norm", "cited_urn", models.TextField(default="", editable=False), preserve_default=False),
        migrations.AddField(
            "popularname",
            "context",
            models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="ingestion.context",
            ),
        ),
        migrations.RemoveConstraint("popularname", "one_norm_for_a_given_name"),
        migrations.AddConstraint(
            "popularname",
            models.UniqueConstraint(
                condition=models.Q(("context", None), ("document", None)),
                fields=("slug",),
                name="one_norm_for_an_open_name",
            ),
        ),
        migrations.AddConstraint(
            "popularname", models.UniqueConstraint(fields=("slug", "context"), name="one_norm_for_a_restricted_name")
        ),
        migrations.AddIndex(
            "amendment",
            models.Index(
                condition=models.Q(("kind", "REVOKED"), ("target", "")), fields=["norm"], name="amendment_revoking"
            ),
        ),
        migrations.RunSQL(
            "SET CONSTRAINTS ALL IMMEDIATE; UPDATE norms_norm SET cited_urn = urn", migrations.RunSQL.noop
        ),
    ]
