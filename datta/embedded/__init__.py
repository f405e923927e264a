"""Everything behind `datta up`: the embedded Postgres and Valkey, and the processes around them. No Django here."""
