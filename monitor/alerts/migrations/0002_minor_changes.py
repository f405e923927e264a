from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="subscription",
            name="minor",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Quando só muda o que está fora do conteúdo, como um menu ou um aviso na lateral.",
                verbose_name="avisar de mudanças menores",
            ),
        ),
    ]
