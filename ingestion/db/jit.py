from django.db import connection


def switch_off_jit() -> None:
    """Postgres compiles a query by its estimated cost, and DATTA's long conditions take seconds to compile.

    It is set for this user in this database, which needs no privilege and also holds behind a pooler.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('jit')::boolean, current_database()")
        is_on, database = cursor.fetchone()
        if is_on:
            cursor.execute(f"ALTER ROLE SESSION_USER IN DATABASE {connection.ops.quote_name(database)} SET jit = off")
