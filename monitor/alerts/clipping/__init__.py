"""A digest with its own schedule, grouped by term and issuing body, that says what was and was not verified."""
