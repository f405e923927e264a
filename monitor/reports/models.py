from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _

from ingestion.models import Context
from monitor.models.alerts import Delivery
from monitor.schedule import Schedule

HOUR = 8


class ReportSchedule(models.Model):
    """One person's recurring report."""

    class Frequency(models.TextChoices):
        WEEKLY = "WEEKLY", _("Semanal")
        DAILY = "DAILY", _("Diário")
        MONTHLY = "MONTHLY", _("Mensal, no dia 1º")

    recipient = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    # Empty for all. They are ids and not a relation, which would seem empty to someone who sees none of them.
    context_ids = ArrayField(models.BigIntegerField(), default=list, blank=True)
    frequency = models.CharField(_("frequência"), max_length=10, choices=Frequency, default=Frequency.WEEKLY)
    weekday = models.PositiveSmallIntegerField(default=0)  # Monday is 0
    next_at = models.DateTimeField()
    attempt_at = models.DateTimeField(db_index=True)  # `next_at`, or later while a worker has it
    reported_until = models.DateField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["recipient", "frequency", "weekday", "context_ids"], name="one_report_each")
        ]

    def __str__(self) -> str:
        weekly = self.frequency == self.Frequency.WEEKLY
        return f"{self.get_frequency_display()}{f', {str(WEEKDAYS[self.weekday]).lower()}' if weekly else ''}"

    @property
    def schedule(self) -> Schedule:
        days = {"DAILY": "* * *", "WEEKLY": f"* * {self.weekday + 1}", "MONTHLY": "1 * *"}[self.frequency]
        return Schedule(f"0 0 {HOUR} {days}", settings.TIME_ZONE)

    @property
    def contexts(self) -> list[Context]:
        """Those that the present reader may see."""
        return list(Context.objects.filter(pk__in=self.context_ids))


class ReportMessage(models.Model):
    """What a delivery says. It is worded beforehand, since a large report would hold up every other message."""

    delivery = models.OneToOneField(Delivery, models.CASCADE, primary_key=True, related_name="+")
    first_day = models.DateField()
    last_day = models.DateField()
    context_ids = ArrayField(models.BigIntegerField())
    # What it could draw on, to tell at sending time whether its recipient has lost any of that.
    source_ids = ArrayField(models.BigIntegerField())
    notice = models.JSONField()

    def __str__(self) -> str:
        return str(self.notice["subject"])
