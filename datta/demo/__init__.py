"""`datta up --demo`: an invented portal that amends itself, monitored from a home of its own."""
