from datetime import date

from monitor.models.norms import Norm
from monitor.norms import calendar
from monitor.norms.service import norm_named


def norm(typed, **values):
    Norm.objects.filter(pk=norm_named(typed).pk).update(**values)


def test_each_day_of_a_norm_is_listed_unless_it_is_revoked_first(db):
    stages = [
        {"on": "2040-09-01", "clause": "em setembro, quanto ao art. 2º", "provisions": ["Art. 2º"]},
        {"on": None, "clause": "quando regulamentado", "provisions": []},
    ]
    norm("Lei 20.001/2040", effective_on=date(2040, 3, 1), stages=stages)
    norm("Lei 20.002/2040", effective_on=date(2040, 5, 1))
    norm("Lei 20.003/2040", effective_on=date(2040, 5, 1), revoked_on=date(2040, 4, 1))
    norm("Lei 20.004/2040", effective_on=date(2040, 5, 1), published_on=date(2040, 5, 1))
    norm("Lei 1.004/2001", effective_on=date(2001, 5, 1))

    assert [(entry.on.month, entry.title) for entry in calendar.upcoming()] == [
        (3, "Lei nº 20.001, de 2040 entra em vigor"),
        (5, "Lei nº 20.002, de 2040 entra em vigor"),
        (9, "Lei nº 20.001, de 2040: parte entra em vigor"),
    ]
    [stage] = calendar.upcoming(date(2040, 9, 1), date(2040, 9, 1))
    assert stage.clause == "em setembro, quanto ao art. 2º"
