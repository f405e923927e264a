from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("monitor", "0008_account_for_stored_links")]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="login_url",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Para sites que pedem login: a página do formulário, no mesmo servidor da URL raiz.",
                max_length=2000,
                verbose_name="endereço do login",
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="encrypted_login_fields",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
    ]
