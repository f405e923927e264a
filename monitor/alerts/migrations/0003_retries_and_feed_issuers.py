import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0002_minor_changes"),
        ("ingestion", "0006_link_superseded_changes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="deliveryitem",
            options={"verbose_name": "mudança avisada", "verbose_name_plural": "mudanças avisadas"},
        ),
        migrations.AlterModelOptions(
            name="feedentry",
            options={"verbose_name": "item do feed", "verbose_name_plural": "itens do feed"},
        ),
        migrations.RemoveIndex(
            model_name="delivery",
            name="delivery_lane",
        ),
        migrations.AddField(
            model_name="channel",
            name="disabled_at",
            field=models.DateTimeField(editable=False, null=True, verbose_name="desativado em"),
        ),
        migrations.AddField(
            model_name="channel",
            name="max_body_kb",
            field=models.PositiveIntegerField(
                db_default=500,
                default=500,
                help_text="Só para webhooks. O que passar disso é dividido em várias mensagens, ou abreviado.",
                validators=[
                    django.core.validators.MinValueValidator(4),
                    django.core.validators.MaxValueValidator(100000),
                ],
                verbose_name="tamanho máximo da mensagem (kB)",
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="attempted_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="failure",
            field=models.CharField(
                blank=True,
                choices=[("UNAVAILABLE", "Unavailable"), ("REFUSED", "Refused")],
                db_default="",
                default="",
                editable=False,
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="failures",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddField(
            model_name="delivery",
            name="max_bytes",
            field=models.PositiveIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="quiet_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="subscription",
            name="feed_issued_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="subscription",
            name="feed_revoked",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AlterField(
            model_name="incident",
            name="kind",
            field=models.CharField(
                choices=[
                    ("SYNC_FAILED", "A verificação falhou"),
                    ("URLS_FAILING", "Há endereços com falha"),
                    ("BLOCKED", "A fonte bloqueia o acesso"),
                    ("UNAVAILABLE", "A fonte exibe página de bloqueio, erro ou manutenção"),
                    ("STRUCTURE_CHANGED", "A estrutura da fonte mudou"),
                    ("CREDENTIAL_REFUSED", "A credencial foi recusada"),
                    ("CERTIFICATE_REFUSED", "O certificado foi recusado"),
                    ("PAGE_LIMIT", "O limite de páginas deixa endereços sem verificar"),
                    ("OVERDUE", "A verificação está atrasada"),
                    ("SILENT", "A fonte está sem novidades há mais tempo que o esperado"),
                    ("DRIFT", "O acervo diverge da fonte"),
                    ("RECONCILIATION_FAILED", "A reconciliação falhou"),
                    ("UNSTABLE", "Página instável"),
                    ("CHANNEL_FAILING", "Um canal não consegue entregar"),
                    ("FEED_REVOKED", "O endereço de um feed deixou de valer"),
                    ("MONITOR_DOWN", "O monitoramento parou"),
                ],
                max_length=24,
                verbose_name="tipo",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "PENDING")), fields=["lane", "created_at", "id"], name="delivery_lane"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("failure", "UNAVAILABLE"), ("status", "PENDING")),
                fields=["lane"],
                name="delivery_outage",
            ),
        ),
    ]
