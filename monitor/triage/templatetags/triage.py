from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from monitor.triage.models import Priority, Triage, Verdict
from monitor.ui.templatetags.screens import badge

register = template.Library()


@register.simple_tag
def verdict_badge(triage: Triage | None) -> str:
    if not (triage and triage.verdict):
        return ""
    return badge(triage.get_verdict_display(), "warning" if triage.verdict == Verdict.AFFECTS else "plain")


@register.simple_tag
def work_badge(triage: Triage | None) -> str:
    if not (triage and triage.state):
        return ""
    return badge(triage.state, "good" if triage.done else "bad" if triage.is_overdue else "info")


@register.simple_tag
def triage_badges(triage: Triage | None) -> SafeString:
    return format_html_join(" ", "{}", ([each] for each in (verdict_badge(triage), work_badge(triage)) if each))


@register.simple_tag
def priority_badge(priority: int) -> SafeString:
    return badge(Priority(priority).label, "info")
