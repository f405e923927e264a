from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0008_former_norms"),
    ]

    operations = [
        migrations.AlterField(
            model_name="delivery",
            name="kind",
            field=models.CharField(
                choices=[
                    ("CHANGES", "Mudanças"),
                    ("DIGEST", "Resumo"),
                    ("OPENED", "Incidente"),
                    ("REMINDER", "Lembrete de incidente"),
                    ("RESOLVED", "Incidente resolvido"),
                    ("EFFECT", "Lembrete de vigência"),
                    ("ASSIGNED", "Pendência atribuída"),
                    ("DUE_SOON", "Lembrete de prazo"),
                    ("OVERDUE", "Prazo vencido"),
                    ("REPORT", "Relatório"),
                    ("TEST", "Teste"),
                ],
                max_length=10,
                verbose_name="tipo",
            ),
        ),
    ]
