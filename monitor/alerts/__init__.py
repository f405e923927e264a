"""Who is told and how: `routing` picks the recipients, `wording` writes the message, `sending` sends and retries it."""
