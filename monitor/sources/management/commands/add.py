import json
from argparse import SUPPRESS
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser
from django.db import models
from django.utils.translation import gettext as _

from audit import log
from monitor.collectors.logins import typed_fields
from monitor.common.commands import UseCaseCommand
from monitor.models import Connection, Monitoring
from monitor.sources import service
from monitor.sources.monitoring import schedule_warnings

# Given as they are typed: the use case converts and checks them.
PLAIN = (
    *("name", "strategy", "connector", "max_depth", "max_pages", "max_list_pages"),
    *("include_selector", "exclude_selector", "content_selector", "revision_pattern", "charset", "user_agent"),
    "login_url",
)
REPEATABLE = ("include_patterns", "exclude_patterns", "ignore_patterns")
SWITCHES = ("ignore_robots", "render_in_browser", "allow_old_tls")


class Command(UseCaseCommand):
    help = _("Cadastra uma fonte e inicia a primeira verificação. Repetir o comando não a duplica.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", metavar="URL", help=_("URL raiz"))
        parser.add_argument("--context", required=True, metavar="NOME", help=_("contexto; é criado se não existir"))
        for name in PLAIN:
            _add_field(parser, Connection, name)
        for name in REPEATABLE:
            _add_field(parser, Connection, name, action="append")
        for name in SWITCHES:
            _add_field(parser, Connection, name, action="store_true")
        _add_field(parser, Connection, "options", metavar="JSON")
        _add_field(parser, Connection, "extra_ca", metavar="ARQUIVO")
        parser.add_argument("--headers", metavar="ARQUIVO", help=_("credenciais: um “Nome: valor” por linha"))
        parser.add_argument("--login-fields", metavar="ARQUIVO", help=_("campos do login: um “nome=valor” por linha"))
        parser.add_argument(
            "--disabled", dest="enabled", action="store_false", help=_("cadastra com o monitoramento desligado")
        )
        for name in Monitoring.SETTINGS:
            if name != "enabled":
                _add_field(parser, Monitoring, name)

    def handle(self, **options: Any) -> None:
        values = {name: options[name] for name in service.FIELDS if name in options}
        values |= {name: "\n".join(options[name]) for name in REPEATABLE if name in options}
        values |= {name: read(options[name]) for name, read in READERS.items() if name in options}
        if options["headers"]:
            values["credential_headers"] = service.credential_headers(headers=_headers(_file_text(options["headers"])))
        if options["login_fields"]:
            values["login_fields"] = typed_fields(_file_text(options["login_fields"]))
        monitoring = {name: options[name] for name in Monitoring.SETTINGS if name in options}
        with log.atomic():  # a refused source leaves no context behind
            values["context"] = service.context_named(options["context"])
            connection, created = service.ensure_source(None, monitoring=monitoring, **values)
        message = (
            _("Fonte %(id)d cadastrada: %(url)s\nAcompanhe a primeira verificação com: datta sync %(id)d --wait")
            if created
            else _("A fonte %(id)d já estava cadastrada, e mantém a sua configuração: %(url)s")
        )
        self.say(message % {"id": connection.pk, "url": connection.url})
        for warning in schedule_warnings(connection.monitoring):
            self.stderr.write(f"datta: {warning}")


def _add_field(parser: CommandParser, model: type[models.Model], name: str, **how: Any) -> None:
    field: Any = model._meta.get_field(name)
    if field.choices:
        how["choices"] = [value for value, _label in field.choices]
    parser.add_argument(f"--{name.replace('_', '-')}", default=SUPPRESS, help=str(field.verbose_name), **how)


def _headers(text: str) -> dict[str, str]:
    if not text.strip():
        raise ValidationError(_("O arquivo de cabeçalhos está vazio."))
    pairs = (line.partition(":") for line in text.splitlines() if line.strip())
    return {name.strip(): value.strip() for name, _colon, value in pairs}


def _json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(found := json.loads(text), dict):
            return found
    except ValueError:
        pass
    raise ValidationError({"options": _("Use um objeto JSON, entre chaves.")})


def _file_text(name: str) -> str:
    try:
        return Path(name).read_text("utf-8-sig")
    except (OSError, UnicodeError):
        raise ValidationError(_("Não foi possível ler %(name)s como texto em UTF-8.") % {"name": name}) from None


READERS = {"options": _json_object, "extra_ca": _file_text}
