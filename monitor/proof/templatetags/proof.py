from django import template

from monitor.proof import wording

register = template.Library()
register.filter(wording.period_in_words)
register.filter(wording.gap_in_words)
register.filter(wording.length_in_words)
