"""Short dates, where Django would spell the month out with a capital."""

DATE_FORMAT = "d/m/Y"
DATETIME_FORMAT = "d/m/Y H:i"
