from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingestion", "0012_restricted_contexts")]

    operations = [
        migrations.AlterField(
            model_name="source",
            name="include_selector",
            field=models.CharField(
                blank=True,
                help_text="Seletor CSS, XPath ou JSONPath do conteúdo. Raramente é preciso.",
                max_length=1000,
                verbose_name="ler somente",
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="exclude_selector",
            field=models.CharField(
                blank=True,
                help_text="Seletor CSS, XPath ou JSONPath das partes a descartar.",
                max_length=1000,
                verbose_name="não ler",
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="content_selector",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Seletor CSS ou XPath das partes que são conteúdo, embora pareçam menu, rodapé ou lateral.",
                max_length=1000,
                verbose_name="ler também",
            ),
        ),
    ]
