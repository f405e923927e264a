"""What a change means for the company, who acts on it and by when, and which changes to read first."""
