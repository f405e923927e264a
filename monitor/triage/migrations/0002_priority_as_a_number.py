from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="subscriptionmatch",
            name="priority",
            field=models.PositiveSmallIntegerField(),
        ),
    ]
