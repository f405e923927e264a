"""Sources as spreadsheets or lists."""
