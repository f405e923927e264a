"""What the commands share: a refusal is a line in Portuguese, never a traceback."""

import io
import os
import pwd
import sys
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NoReturn

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from audit import log
from monitor.common.errors import RunRefusedError


class UseCaseCommand(BaseCommand):
    writes_data = False  # then its output is UTF-8, whatever the locale
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, add_help=False, **kwargs)
        parser.add_argument("-h", "--help", action="help", help=_("mostra esta ajuda"))
        parser.error = partial(_refuse_arguments, parser)  # type: ignore[method-assign]
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            _check_text(options)
            with from_terminal(self.__module__.rpartition(".")[2]):
                return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(printable(_described(error))) from error
        except RunRefusedError as error:
            raise CommandError(str(error)) from error

    def run_from_argv(self, argv: list[str]) -> None:
        """Django's own would put "CommandError:" before the message."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8" if self.writes_data else None, errors="replace")
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])
            sys.stdout.flush()  # a closed pipe is noticed while it can still be handled
        except CommandError as error:
            self.stderr.write(f"datta: {error}")
            sys.exit(error.returncode)

    def say(self, text: str) -> None:
        self.stdout.write(printable(text))


def from_terminal(command: str) -> AbstractContextManager[None]:
    """Audit events name the machine's account, in a form that no user name can take."""
    try:
        account = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container may run under a bare number
        account = str(os.getuid())
    person = printable(os.environ.get("SUDO_USER") or account)[:100]
    return log.operated_by(f"{person} (terminal)", command=f"datta {command}", system_account=account)


def printable(text: str) -> str:
    """Remove control characters, so that text from a source cannot send commands to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _refuse_arguments(parser: CommandParser, english: str) -> NoReturn:
    usage = parser.format_usage().partition(": ")[2].strip()
    raise CommandError(_("argumentos inválidos. Uso: %(usage)s") % {"usage": usage}, returncode=2)


def _check_text(options: dict[str, Any]) -> None:
    try:
        for value in options.values():
            "".join(map(str, value if isinstance(value, list) else [value])).encode()
    except UnicodeEncodeError:
        raise ValidationError(_("Os argumentos devem estar em UTF-8.")) from None


def _described(error: ValidationError) -> str:
    fields = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    return "\n".join(
        message if field == NON_FIELD_ERRORS else f"{field}: {message}"
        for field, messages in fields.items()
        for message in messages
    )
