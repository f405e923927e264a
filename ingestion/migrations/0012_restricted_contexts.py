import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingestion", "0011_mark_imported_moments"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="context",
            name="context_name",
        ),
        migrations.AddField(
            model_name="context",
            name="members",
            field=models.ManyToManyField(
                blank=True, related_name="contexts", to=settings.AUTH_USER_MODEL, verbose_name="membros"
            ),
        ),
        migrations.AddField(
            model_name="context",
            name="restricted",
            field=models.BooleanField(db_default=False, default=False, verbose_name="restrito"),
        ),
        migrations.AddConstraint(
            model_name="context",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"),
                condition=models.Q(("restricted", False)),
                name="context_name",
                violation_error_message="Já existe um contexto com este nome.",
            ),
        ),
    ]
