"""Django's Postgres backend, with every SELECT limited to what `monitor.accounts.visibility` lets be seen.

It acts when the SQL is written, so it holds for any manager, related object, join, subquery, count and form choice.
"""
