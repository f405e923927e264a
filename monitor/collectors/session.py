"""A source's login session. All the workers of a run share one, through Redis; losing it costs one more login."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Protocol
from uuid import uuid4

from django.utils.translation import gettext as _
from redis.exceptions import LockError

from ingestion.reading import read
from ingestion.reading.folding import fold_letters
from monitor.collectors.protocol import CollectorError
from monitor.common.clients import redis_client
from monitor.common.secrets import decrypt, encrypt
from monitor.models import Problem
from monitor.net.cookies import Cookie, Cookies, Visit
from monitor.net.errors import HostBusyError
from monitor.net.login_form import LoginForm, UnusableFormError
from monitor.net.messages import Response

KEPT_SECONDS = 6 * 3600
LOCK_SECONDS = 60
WAIT_SECONDS = 10
MOST_USELESS_LOGINS = 3  # in a row; a page that no login opens must not get the account locked
LONGEST_REFUSAL = 600  # characters; a longer page that speaks of passwords may well be the site's own

_REFUSAL = re.compile(
    r"\b(?:senha|login|usuario|credencia\w+|autenticacao|password|credentials)\b[^.!\n]{0,40}"
    r"\b(?:invalid|incorre|errad|falh|expirad|bloquead|nao confere|failed)"
    r"|\b(?:invalid|incorrect|wrong) (?:user|login|password|credentials)|\bacesso negado"
)


class Send(Protocol):
    def __call__(self, url: str, cookies: Visit, body: bytes | None = None) -> Response: ...


@dataclass
class Login:
    """The latest login of a run."""

    id: str = ""
    cookies: list[Cookie] = field(default_factory=list)
    refusal: str = ""  # kept, so that a wrong password is tried only once
    useless: int = 0

    @property
    def mark(self) -> Cookie:
        """Kept in a jar and sent nowhere, it says which login the jar's cookies come from."""
        return Cookie("login.invalid", "/", "id", self.id)


class Session:
    def __init__(self, form: LoginForm, jar: Cookies, send: Send, run_id: int | None) -> None:
        """Without a run, the session is this object's alone."""
        self.form, self.jar, self.send = form, jar, send
        self._key = f"datta:sources:login:{run_id or uuid4().hex}"

    def fetch(self, url: str, get: Callable[[], Response]) -> Response:
        """`get`, logged in. Raises CollectorError rather than give a login page."""
        tried = self._latest()
        response = get() if tried.id else None
        if response and not self._is_logged_out(url, response):
            return response
        with self._alone():
            login = self._latest()
            if login.id and login.id != tried.id:  # another worker has logged in meanwhile
                response = get()
                if not self._is_logged_out(url, response):
                    return response
            if response is None or login.useless < MOST_USELESS_LOGINS:
                if trouble := self._log_in(login):
                    return trouble
                response = get()
                is_useless = self._is_logged_out(url, response)
                login.useless = login.useless + 1 if is_useless else 0
                self._keep(login)
                if not is_useless:
                    return response
        if response.status in (401, 403):
            return response
        raise CollectorError(_("Mesmo depois do login, a fonte mostra a página de login."), Problem.CREDENTIAL)

    def _is_logged_out(self, url: str, response: Response) -> bool:
        was_sent_to_it = self.form.is_at(response.url) and not self.form.is_at(url)
        return response.status in (401, 403) or was_sent_to_it or self.form.is_shown_by(response)

    def _latest(self) -> Login:
        """Also gives the jar its cookies, unless it has them: the site may have renewed them since."""
        stored = redis_client().get(self._key)
        login = Login(**json.loads(decrypt(stored.decode()))) if isinstance(stored, bytes) else Login()
        if login.refusal:
            raise CollectorError(login.refusal, Problem.CREDENTIAL)
        login.cookies = [Cookie(*cookie) for cookie in login.cookies]
        if login.id and login.mark not in self.jar.all():
            self._fill_jar(login)
        return login

    def _log_in(self, login: Login) -> Response | None:
        """Returns the answer of a server in trouble, which says nothing of the password."""
        visit = Visit()  # a jar of its own, so that no cookie of an ended session passes for a new one
        page = None if self.form.session_cookie else self.send(self.form.url, visit)
        if page and page.status in (429, 502, 503, 504):
            return page
        try:
            url, body = self.form.submission(page)
        except UnusableFormError as error:
            login.refusal = str(error)
        else:
            answer = self.send(url, visit, body)
            if answer.status == 429 or answer.status >= 500:
                return answer
            login.refusal = self._refusal(answer, visit.jar.all())
        login.id, login.cookies = uuid4().hex, visit.jar.all()
        self._keep(login)
        if login.refusal:
            raise CollectorError(login.refusal, Problem.CREDENTIAL)
        self._fill_jar(login)
        return None

    def _refusal(self, answer: Response, cookies: list[Cookie]) -> str:
        names = [cookie.name for cookie in cookies if cookie.value]
        if self.form.session_cookie in names:
            return ""
        if answer.status >= 400:
            return _("O login falhou: a fonte respondeu com HTTP %(status)d.") % {"status": answer.status}
        if self.form.session_cookie or not names or self.form.is_shown_by(answer) or _says_refused(answer):
            return _("O login falhou. Confira os dados da conta; a fonte também pode estar em manutenção.")
        return ""

    def _fill_jar(self, login: Login) -> None:
        self.jar.change({cookie.key: cookie for cookie in (*login.cookies, login.mark)})

    def _keep(self, login: Login) -> None:
        redis_client().set(self._key, encrypt(json.dumps(asdict(login))), ex=KEPT_SECONDS)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Many sites end a session when its account logs in again, so two logins at once would undo each other."""
        lock = redis_client().lock(f"{self._key}:lock", timeout=LOCK_SECONDS, blocking_timeout=WAIT_SECONDS, sleep=0.02)
        if not lock.acquire():
            raise HostBusyError(1, paused=False, refusals=0)
        try:
            yield
        finally:
            with suppress(LockError):
                lock.release()


def _says_refused(answer: Response) -> bool:
    """Some sites answer a wrong password with a bare notice, and then go on serving their public pages."""
    text = read(answer.body, answer.url, content_type=answer.headers.get("content-type", "")).text
    return len(text) <= LONGEST_REFUSAL and bool(_REFUSAL.search(fold_letters(text)))
