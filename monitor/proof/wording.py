"""A report's values in words, the same on screen, on paper and in CSV."""

from datetime import timedelta

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from monitor.proof.gaps import Gap
from monitor.proof.schedule_history import Cause, SchedulePeriod
from monitor.sources.monitoring import schedule_in_words


def period_in_words(period: SchedulePeriod) -> str:
    rule = period.rule
    if isinstance(rule, Cause):
        return str(rule.label)
    parts = [schedule_in_words(rule.cron), rule.timezone]
    if rule.window_start and rule.window_end:
        window = {"start": f"{rule.window_start:%H:%M}", "end": f"{rule.window_end:%H:%M}"}
        parts.append(_("janela das %(start)s às %(end)s") % window)
    return " · ".join(parts)


def gap_in_words(gap: Gap) -> str:
    if gap.missed_more:
        missed = _("%d ou mais horários não cumpridos")
    else:
        missed = ngettext("%d horário não cumprido", "%d horários não cumpridos", gap.missed)
    counts = (
        (missed, gap.missed),
        (ngettext("%d verificação falhou", "%d verificações falharam", gap.failed), gap.failed),
        (ngettext("%d verificação parcial", "%d verificações parciais", gap.partial), gap.partial),
    )
    return "; ".join(text % count for text, count in counts if count)


def length_in_words(length: timedelta) -> str:
    """Its two largest units."""
    hours, rest = divmod(length.seconds, 3600)
    amounts = [(length.days, "d"), (hours, "h"), (rest // 60, "min"), (rest % 60, "s")]
    largest = next((index for index, (amount, _unit) in enumerate(amounts) if amount), 0)
    return " ".join(f"{amount} {unit}" for amount, unit in amounts[largest : largest + 2] if amount) or "< 1 s"
