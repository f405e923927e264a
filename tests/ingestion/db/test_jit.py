from django.db import connection

from ingestion.db.jit import switch_off_jit

SETTINGS = """
SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database ON oid = setdatabase
WHERE datname = current_database() AND setrole = session_user::regrole
"""


def test_a_server_that_compiles_queries_stops_for_this_user_in_this_database(db):
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL jit = on")
        switch_off_jit()
        cursor.execute(SETTINGS)
        assert cursor.fetchall() == [("jit=off",)]
