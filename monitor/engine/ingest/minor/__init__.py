"""Minor changes: those to the text that pages show outside their content, and what DATTA learns of that text."""
