from django.db.backends.postgresql import operations

from ingestion.db import backend


class DatabaseOperations(operations.DatabaseOperations):
    compiler_module = "monitor.accounts.scoped_db.compiler"


class DatabaseWrapper(backend.DatabaseWrapper):
    ops_class = DatabaseOperations
