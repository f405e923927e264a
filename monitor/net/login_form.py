"""A site's login form: what to post to it, and how to tell that an answer asks for it again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode, urljoin

from lxml import etree, html

from monitor.net.errors import FetchError, InvalidUrlError
from monitor.net.messages import Response, is_within
from monitor.net.urls import split_url

LARGEST_PAGE = 2 * 1024 * 1024
_PASSWORD = re.compile(rb"""type\s*=\s*["']?password""", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?(iso-8859-1|latin-?1|windows-1252)""", re.IGNORECASE)


class UnusableFormError(FetchError):
    pass


class Submission(NamedTuple):
    url: str
    body: bytes


@dataclass(frozen=True)
class LoginForm:
    url: str  # of the page that shows the form, or of where it posts to
    fields: Mapping[str, str] = field(repr=False)
    session_cookie: str = ""  # if it is known, the form is posted without being read, and only this proves the login

    def covers(self, url: str) -> bool:
        """Whether the address is on the form's own server."""
        origin, own = split_url(url)[0], split_url(self.url)[0]
        return is_within(origin, own) or is_within(own, origin)

    def is_at(self, url: str) -> bool:
        """Whether it is the form's address. A site adds parameters to it, such as where to return."""
        (path, _mark, query), (own_path, _mark, own_query) = (
            split_url(each)[1].partition("?") for each in (url, self.url)
        )
        return self.covers(url) and path == own_path and set(own_query.split("&")) <= {"", *query.split("&")}

    def is_shown_by(self, response: Response) -> bool:
        return self._form_in(response) is not None

    def submission(self, page: Response | None) -> Submission:
        """The fields, with the hidden ones that `page` adds. Raises UnusableFormError."""
        form = self._form_in(page) if page else None
        if page and form is None and (names := _names_asked_by(page)):
            raise UnusableFormError(f"Os campos cadastrados não são os do formulário de login, que pede: {names}.")
        if page is None or form is None:
            return Submission(self.url, urlencode(self.fields).encode())
        try:
            url = urljoin(page.url, form.get("action", "").strip())
            is_own = is_within(split_url(self.url)[0], split_url(url)[0])
        except (InvalidUrlError, ValueError):
            is_own = False
        if not is_own:
            raise UnusableFormError("O formulário de login envia os campos a outro servidor, e por isso não foi usado.")
        # Some servers act on a form only if its button comes with it.
        buttons = form.xpath(
            ".//input[translate(@type, 'SUBMIT', 'submit') = 'submit'] | .//button[not(@type='button')]"
        )
        sent = [each for each in form.iter("input") if each.get("type", "").lower() == "hidden"] + buttons[:1]
        values = {each.get("name"): each.get("value", "") for each in sent if each.get("name")} | dict(self.fields)
        return Submission(url, urlencode(values, encoding=_charset(page), errors="xmlcharrefreplace").encode())

    def _form_in(self, response: Response) -> Any:
        """It asks for our password and another of our fields, unlike a form that only changes the password."""
        if (page := _page_with_password(response)) is None:
            return None
        # The whole page comes last, for a form that a table or a script has taken apart.
        for form in (*page.iter("form"), page):
            kinds = {each.get("name", ""): each.get("type", "").lower() for each in form.iter("input")}
            ours = [kinds[name] for name in self.fields if name in kinds]
            if "password" in ours and len(ours) >= min(len(self.fields), 2):
                return form
        return None


def _page_with_password(response: Response) -> Any:
    if len(response.body) > LARGEST_PAGE or response.body.startswith(b"PK") or not _PASSWORD.search(response.body):
        return None
    try:
        return html.document_fromstring(response.body, html.HTMLParser(encoding=_charset(response)))
    except etree.ParserError:
        return None


def _names_asked_by(response: Response) -> str:
    page = _page_with_password(response)
    inputs = (
        [] if page is None else [(each.get("name"), each.get("type", "text").lower()) for each in page.iter("input")]
    )
    typed = [(name, kind) for name, kind in inputs if name and kind in ("text", "email", "password")]
    return ", ".join(name for name, _kind in typed)[:200] if any(kind == "password" for _name, kind in typed) else ""


def _charset(page: Response) -> str:
    """Browsers post a form in the charset of its page."""
    declared = page.headers.get("content-type", "")
    said = declared if "charset" in declared.lower() else page.body[:2048].decode("latin-1")
    return "windows-1252" if _CHARSET.search(said) else "utf-8"
