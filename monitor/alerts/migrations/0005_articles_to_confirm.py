from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("alerts", "0004_fill_retries_and_feed_issuers")]

    operations = [
        migrations.AddField(
            "subscription", "articles_to_confirm", models.JSONField(blank=True, default=list, editable=False)
        ),
    ]
