import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("alerts", "0009_assignments_and_reports"),
        ("ingestion", "0012_restricted_contexts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Triage",
            fields=[
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("AFFECTS", "Afeta"), ("NO_EFFECT", "Não afeta")],
                        max_length=10,
                        verbose_name="parecer",
                    ),
                ),
                ("due_on", models.DateField(blank=True, null=True, verbose_name="prazo")),
                ("done", models.BooleanField(default=False, verbose_name="concluída")),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "change",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="triage",
                        serialize=False,
                        to="ingestion.change",
                    ),
                ),
                ("verdict_at", models.DateTimeField(null=True)),
                ("done_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "assignee",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="responsável",
                    ),
                ),
                (
                    "done_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "verdict_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "triagem",
                "verbose_name_plural": "triagens",
            },
        ),
        migrations.CreateModel(
            name="AssigneeNotice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=10)),
                ("send_at", models.DateTimeField(db_index=True)),
                (
                    "triage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="triage.triage"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TriageStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("AFFECTS", "Afeta"), ("NO_EFFECT", "Não afeta")],
                        max_length=10,
                        verbose_name="parecer",
                    ),
                ),
                ("due_on", models.DateField(blank=True, null=True, verbose_name="prazo")),
                ("done", models.BooleanField(default=False, verbose_name="concluída")),
                ("revision", models.PositiveIntegerField(default=0)),
                ("made_at", models.DateTimeField()),
                ("edited", models.JSONField()),
                (
                    "actor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="responsável",
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="triage_steps",
                        to="ingestion.change",
                    ),
                ),
            ],
            options={
                "ordering": ["revision"],
            },
        ),
        migrations.CreateModel(
            name="SubscriptionMatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "Dispositivo acompanhado"),
                            (2, "Consulta da equipe"),
                            (3, "Norma ou documento acompanhado"),
                            (4, "Documento que já nos afetou"),
                            (5, "Altera norma do acervo"),
                            (6, "Texto de norma alterado"),
                            (7, "Nova lei ou emenda"),
                        ]
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="ingestion.change",
                    ),
                ),
                (
                    "subscription",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="alerts.subscription"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("change", "subscription"), name="one_match_each")],
            },
        ),
        migrations.AddIndex(
            model_name="triage",
            index=models.Index(
                condition=models.Q(
                    ("done", False),
                    models.Q(
                        ("verdict", "AFFECTS"), ("assignee__isnull", False), ("due_on__isnull", False), _connector="OR"
                    ),
                ),
                fields=["due_on"],
                name="triage_open",
            ),
        ),
        migrations.AddConstraint(
            model_name="triagestep",
            constraint=models.UniqueConstraint(fields=("change", "revision"), name="triage_revision"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="triagestep",
            trigger=pgtrigger.compiler.Trigger(
                name="immutable",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="a2b15c3a616bb715c5a64b9b7a62c1639e385030",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_immutable_2f34c",
                    table="triage_triagestep",
                    when="BEFORE",
                ),
            ),
        ),
    ]
