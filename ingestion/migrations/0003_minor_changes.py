import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingestion", "0002_storage"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AsideState",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ingestion.document",
                    ),
                ),
                ("since", models.DateTimeField()),
                ("rules", models.JSONField()),
                ("reader", models.CharField(max_length=64)),
                ("content_fingerprint", models.CharField(max_length=128)),
                ("fingerprint", models.CharField(max_length=128)),
                ("packed", models.BinaryField()),
                ("packed_edits", models.BinaryField()),
                ("evidence", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="RegionRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("VOLATILE", "Muda a quase toda verificação"),
                            ("TEMPLATE", "Faz parte do modelo do site"),
                            ("IGNORED", "Ignorada"),
                            ("CONTENT", "Lida como conteúdo"),
                        ],
                        max_length=10,
                    ),
                ),
                ("region", models.TextField(verbose_name="região")),
                ("sample", models.TextField(blank=True, verbose_name="exemplo")),
                ("created_at", models.DateTimeField()),
                ("undone_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "regra de região",
                "verbose_name_plural": "regras de região",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="SharedChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.AddField(
            model_name="change",
            name="aside",
            field=models.JSONField(blank=True, db_default=[], default=list, verbose_name="fora do conteúdo"),
        ),
        migrations.AddField(
            model_name="change",
            name="minor",
            field=models.BooleanField(db_default=False, default=False, verbose_name="mudança menor"),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="aside_fingerprint",
            field=models.CharField(db_default="", default="", max_length=128),
        ),
        migrations.AddField(
            model_name="source",
            name="content_selector",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Seletor CSS das partes que são conteúdo, embora pareçam menu, rodapé ou lateral.",
                max_length=1000,
                verbose_name="ler também",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="template_selector",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(condition=models.Q(("minor", True)), fields=["id"], name="change_minor"),
        ),
        migrations.AddField(
            model_name="asidestate",
            name="snapshot",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ingestion.snapshot"
            ),
        ),
        migrations.AddField(
            model_name="regionrule",
            name="created_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="regionrule",
            name="source",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="region_rules",
                to="ingestion.source",
            ),
        ),
        migrations.AddField(
            model_name="sharedchange",
            name="change",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="shared",
                to="ingestion.change",
            ),
        ),
        migrations.AddField(
            model_name="sharedchange",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ingestion.document"
            ),
        ),
        migrations.AddConstraint(
            model_name="regionrule",
            constraint=models.UniqueConstraint(fields=("source", "kind", "region"), name="region_rule"),
        ),
        migrations.AddConstraint(
            model_name="sharedchange",
            constraint=models.UniqueConstraint(fields=("change", "document"), name="shared_change"),
        ),
        # A noisy page rewrites its row at each check. With room for a second copy, the table does not grow by it.
        migrations.RunSQL("ALTER TABLE ingestion_asidestate SET (fillfactor = 45)", migrations.RunSQL.noop),
    ]
