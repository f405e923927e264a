"""User names that differ only in case become one name.

Accounts that already clash keep their names, passwords and history: all but the oldest of them are left out of the
index, and the oldest keeps any further one from being created.
"""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

LATER_NAMESAKES = """
    SELECT id FROM auth_user later
    WHERE EXISTS (SELECT FROM auth_user WHERE upper(username) = upper(later.username) AND id < later.id)
"""


def create_index(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(LATER_NAMESAKES)
        spared = ", ".join(str(pk) for (pk,) in cursor.fetchall())
        condition = f"WHERE id NOT IN ({spared})" if spared else ""
        cursor.execute(f"CREATE UNIQUE INDEX one_user_per_name ON auth_user (upper(username)) {condition}")


def drop_index(apps: object, schema_editor: BaseDatabaseSchemaEditor) -> None:
    schema_editor.execute("DROP INDEX one_user_per_name")


class Migration(migrations.Migration):
    dependencies = [("auth", "0012_alter_user_first_name_max_length"), ("monitor", "0005_token_expiry")]

    operations = [migrations.RunPython(create_index, drop_index)]
