"""RFC 3161 timestamps of the audit chain's head, which the database's owner cannot forge or backdate."""
