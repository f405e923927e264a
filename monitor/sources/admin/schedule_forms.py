"""The forms of a source's Monitoramento and Reconciliação panels."""

from copy import copy
from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from monitor.models import Monitoring
from monitor.schedule import PRESETS, ScheduleError
from monitor.sources.monitoring import NEVER, RECONCILIATION_PRESETS, check_monitoring, schedule_warnings
from monitor.ui.edits import SharedForm
from monitor.ui.forms import errors_shown_in

CUSTOM = "custom"
RUNS_SHOWN = 5
CRON_HELP = _("Minuto, hora, dia, mês e dia da semana: 30 8 * * MON-FRI. Com seis campos, o primeiro é o segundo.")
BRAZILIAN_ZONES = ("America/Sao_Paulo", "America/Manaus", "America/Cuiaba", "America/Rio_Branco", "America/Noronha")


def upcoming_runs(monitoring: Monitoring) -> list[datetime]:
    try:
        return monitoring.schedule.upcoming(timezone.now(), RUNS_SHOWN)
    except ScheduleError:
        return []


def _time_field(label: Any) -> forms.TimeField:
    widget = forms.TextInput({"placeholder": "HH:mm", "maxlength": 5, "autocomplete": "off"})
    invalid = {"invalid": _("Use o formato HH:mm, como 22:30.")}
    return forms.TimeField(label=label, required=False, input_formats=["%H:%M"], widget=widget, error_messages=invalid)


class MonitoringForm(SharedForm):
    enabled = forms.BooleanField(label=_("Monitoramento habilitado"), required=False)
    preset = forms.ChoiceField(
        label=_("Agenda"), choices=[*((cron, _(name)) for cron, name in PRESETS.items()), (CUSTOM, _("Personalizado"))]
    )
    cron = forms.CharField(label=_("Expressão cron"), required=False, max_length=200, help_text=CRON_HELP)
    timezone = forms.CharField(label=_("Fuso horário"), max_length=64, widget=forms.TextInput({"list": "zones"}))
    window_start = _time_field(_("Início"))
    window_end = _time_field(_("Fim"))
    change_policy = forms.ChoiceField(
        label=_("Política ao detectar mudança"),
        choices=Monitoring.Policy.choices,
        help_text=_(
            "Ao reingerir, o texto novo vira versão na hora. Ao só notificar, espera a aprovação de um curador."
        ),
    )
    max_silence_days = forms.IntegerField(
        label=_("Avisar após dias sem novidade"),
        required=False,
        min_value=1,
        help_text=_("Para fontes que publicam com regularidade. Em branco, o silêncio não abre incidente."),
    )

    zones = BRAZILIAN_ZONES

    def __init__(self, monitoring: Monitoring, data: Any = None) -> None:
        initial = {name: getattr(monitoring, name) for name in Monitoring.SETTINGS}
        initial |= {name: f"{initial[name]:%H:%M}" for name in ("window_start", "window_end") if initial[name]}
        super().__init__(initial=initial | {"preset": monitoring.cron if monitoring.cron in PRESETS else CUSTOM})
        self.bind_edits(data)
        self.candidate = copy(monitoring)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        if (preset := self.cleaned_data.pop("preset")) != CUSTOM:
            self.cleaned_data["cron"] = preset
        vars(self.candidate).update(self.cleaned_data)
        with errors_shown_in(self):
            check_monitoring(self.candidate)

    @property
    def upcoming(self) -> list[datetime]:
        return [] if self.errors or self.is_paused else upcoming_runs(self.candidate)

    @property
    def is_paused(self) -> bool:
        return not self.errors and (not self.candidate.enabled or bool(self.candidate.connection.archived_at))

    @property
    def warnings(self) -> list[str]:
        return schedule_warnings(self.candidate) if self.upcoming else []


class ReconciliationForm(SharedForm):
    frequency = forms.ChoiceField(
        label=_("Frequência"), choices=[*RECONCILIATION_PRESETS.items(), (CUSTOM, _("Outra, por cron"))]
    )
    reconciliation_cron = forms.CharField(
        label=_("Cron da reconciliação"), required=False, max_length=200, help_text=CRON_HELP
    )

    def __init__(self, monitoring: Monitoring, data: Any = None) -> None:
        cron = monitoring.reconciliation_cron
        frequency = CUSTOM if cron and cron not in RECONCILIATION_PRESETS else cron or NEVER
        super().__init__(initial={"frequency": frequency, "reconciliation_cron": cron})
        self.bind_edits(data)

    def clean(self) -> None:
        super().clean()
        frequency = self.cleaned_data.pop("frequency", NEVER)
        if frequency != CUSTOM:
            self.cleaned_data["reconciliation_cron"] = "" if frequency == NEVER else frequency
        elif self.cleaned_data.get("reconciliation_cron") == "":
            self.add_error("reconciliation_cron", _("Informe a expressão cron."))
