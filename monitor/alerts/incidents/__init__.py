"""Opening an incident when changes may be going unnoticed, and resolving it when checks work again."""
