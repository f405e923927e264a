from django.apps import AppConfig


class LegislativeConfig(AppConfig):
    name = "monitor.legislative"
    label = "congress"  # "legislative" is taken by `ingestion.legislative`, which holds the tables
