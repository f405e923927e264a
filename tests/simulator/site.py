"""One invented site: its acts, its habits, and how it answers a request."""

import gzip
import hashlib
import re
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import quote, unquote, urlsplit

from tests.ingestion.reading.files.builders import typeset
from tests.support.origin import HTML, Origin, Response

WORDS = """tarifa prazo usuário outorga energia contrato fiscal relatório multa rede obra licença água consumo medição
    edital conselho audiência recurso parecer vistoria cadastro imóvel tributo alvará limpeza trânsito escola""".split()
TROUBLES = ("403", "500", "maintenance", "home", "index", "cut", "hang up")
TOKENS = {
    "time": lambda path, token, tick: f"{path}?ts={1_700_000_000 + tick}",
    "signature": lambda path, token, tick: f"{path}?X-Amz-Expires=60&X-Amz-Signature={token}",
    "query": lambda path, token, tick: f"{path}?k={token}",
    "path": lambda path, token, tick: f"/t/{token}{path}",
}
_ACT = re.compile(r"ato(\d+)(?:_Rev\.(\d+))?(-texto|-final)?\.\w+")


@dataclass
class Habits:
    collects_files: bool
    format: str  # html, txt or pdf
    token: str  # a key of TOKENS, or empty
    tokens_expire: bool
    plain_labels: bool  # every link reads "Baixar"
    page_size: int  # of the list; 0 for one page
    window: int  # the list holds only so many of the latest acts; 0 for all
    wrapper: str  # frame, refresh, redirect, or empty
    revisions: str  # what becomes of an amended file's old name: listed, kept, deleted; empty if the name stays
    needs_cookie: bool
    latin_query: bool
    validators: bool
    noisy: bool
    gzipped: bool
    max_pages: int
    holds_changes: bool

    @classmethod
    def drawn(cls, rng):
        def maybe(share, *choices):
            return rng.choice(choices) if rng.random() < share else type(choices[0])()

        collects_files = rng.random() < 0.4
        form = rng.choices(("html", "txt", "pdf"), (0 if collects_files else 20, 12, 1))[0]
        token = maybe(0.4, *TOKENS)
        wrapper = maybe(0.35, "redirect") if collects_files else maybe(0.4, "frame", "refresh", "redirect")
        revisions = maybe(0.3, "listed", "kept", "deleted") if form != "html" and not wrapper else ""
        return cls(
            collects_files=collects_files,
            format=form,
            token=token,
            tokens_expire=bool(token) and token != "time" and rng.random() < 0.5,
            plain_labels=rng.random() < 0.25,
            page_size=maybe(0.3, 2, 3, 5),
            window=maybe(0.3, 4, 6),
            wrapper=wrapper,
            revisions=revisions,
            needs_cookie=rng.random() < 0.2,
            latin_query=not token and not revisions and not wrapper and rng.random() < 0.2,
            validators=rng.random() < 0.6,
            noisy=rng.random() < 0.3,
            gzipped=rng.random() < 0.2,
            max_pages=rng.choice((8, 12, 100, 100, 100)),
            holds_changes=rng.random() < 0.2,
        )


@dataclass
class Act:
    number: int
    articles: list[str]
    edition: int = 1
    revoked: bool = False
    removed: bool = False
    late: str = ""  # listed before it is up: "404", or "soon" for a placeholder
    trouble: str = ""
    seen_listed: bool = False  # DATTA was served a list that held it
    editions_served: set[int] = field(default_factory=set)

    @property
    def title(self):
        return f"Portaria nº {self.number}, de 2026"

    def mark(self, edition=None):
        """A word that only this wording of this act has."""
        return f"marca{self.number}x{edition or self.edition}"


class Site:
    def __init__(self, rng, hosts):
        self.rng, self.habits, self._hosts = rng, Habits.drawn(rng), hosts
        self.acts = {}
        self.origins, self.folder = [], "/leis"
        self.redirected = {}  # by former (origin, folder): whether it redirects to the present one
        self.index_trouble = ""
        self.round = 0
        self._ticks = count()
        self.origin = self._open()
        for _ in range(rng.randint(2, 7)):
            self.publish()

    @property
    def root(self):
        return self.origin.url(f"{self.folder}/")

    @property
    def listed(self):
        standing = [act for act in reversed(self.acts.values()) if not act.removed]
        return standing[: self.habits.window or None]

    def publish(self):
        number = len(self.acts) + 101
        articles = [" ".join(self.rng.choices(WORDS, k=9)) for _ in range(4)]
        self.acts[number] = Act(number, articles)
        return self.acts[number]

    def move(self, *, to_another_host, redirects):
        self.redirected[self.origin, self.folder] = redirects
        if to_another_host:
            self.origin = self._open()
        else:
            self.folder = f"/{self.rng.choice(('atos', 'normas', 'portal/atos'))}-{'x' * len(self.redirected)}"

    def close(self):
        for origin in self.origins:
            origin.close()

    def _open(self):
        origin = Origin(next(self._hosts))
        origin.handle("*", lambda request: self._answer(origin, request))
        self.origins.append(origin)
        return origin

    def _answer(self, origin, request):
        path = re.sub(r"^/t/\w+", "", urlsplit(request.path).path)
        folder, _, name = path.rpartition("/")
        if path == "/":
            news = (f"<p>A cidade inaugurou a escola número {n}, com a presença dos moradores.</p>" for n in range(15))
            return self._page(request, "Prefeitura", "".join(news))
        if (origin, folder) != (self.origin, self.folder):
            if not self.redirected.get((origin, folder)):
                return Response("", 404)
            moved = request.path.replace(f"{folder}/", f"{self.folder}/", 1)
            return Response("", 301, headers={"Location": self.origin.url(moved)})
        if not name:
            return self._troubled(request, self.index_trouble, self._index(request, serve=not self.index_trouble))
        if name == "baixar.asp":
            asked = unquote(request.path.partition("=")[2], "latin-1")
            name = asked.removeprefix("Resolução-") if asked.startswith("Resolução-") else ""
        found = _ACT.fullmatch(name)
        act = self.acts.get(int(found[1])) if found else None
        if act is None or act.removed or act.late == "404":
            return Response("", 404)
        if not self._is_let_in(request, is_wrapped=found[3] == "-final"):
            return Response("", 403)
        return self._act(request, act, int(found[2] or act.edition), found[3])

    def _is_let_in(self, request, is_wrapped):
        has_cookie = "sessao=aberta" in request.headers.get("Cookie", "")
        is_fresh = is_wrapped or f"{self.round:04x}c0de" in request.path
        return (has_cookie or not self.habits.needs_cookie) and (is_fresh or not self.habits.tokens_expire)

    def _act(self, request, act, edition, part):
        habits = self.habits
        if edition != act.edition and habits.revisions == "deleted":
            return Response("", 404)
        if act.late:
            return self._page(request, "Em breve", "<p>O arquivo será publicado após a assinatura.</p>")
        if habits.wrapper and not part:
            text = f"{self.folder}/ato{act.number}-final.{habits.format}"
            if habits.wrapper == "redirect":
                return Response("", 302, headers={"Location": text})
            if habits.wrapper == "refresh":
                return Response(f'<html><head><meta http-equiv="refresh" content="0; url={text}"></head></html>')
            frame = self._with_token(f"{self.folder}/ato{act.number}-texto.{habits.format}")
            return self._page(request, act.title, f'<p>Texto integral da norma.</p><iframe src="{frame}"></iframe>')
        if not act.trouble:
            act.editions_served.add(edition)
        return self._troubled(request, act.trouble, self._text(request, act, edition))

    def _text(self, request, act, edition):
        articles = [f"Art. {n}º {text.capitalize()}." for n, text in enumerate(act.articles, 1)]
        lines = [
            *articles,
            f"Art. 5º Fica valendo a {act.mark(edition)}.",
            "Art. 6º Esta Portaria entra em vigor hoje.",
        ]
        if act.revoked and edition == act.edition:
            lines = [f"Norma revogada pela {act.mark()}."]
        if self.habits.format == "html":
            return self._page(request, act.title, "".join(f"<p>{line}</p>" for line in lines))
        if self.habits.format == "pdf":
            return self._sent(request, typeset([act.title, *lines]), "application/pdf")
        return self._sent(request, "\n\n".join([act.title, *lines, ""]).encode(), "text/plain; charset=utf-8")

    def _index(self, request, serve):
        habits, number = self.habits, int(request.query.get("pagina", 1))
        listed, size = self.listed, habits.page_size or len(self.acts)
        shown, rows = listed[(number - 1) * size : number * size], []
        for act in shown:
            act.seen_listed |= serve
            editions = range(act.edition, 0, -1) if habits.revisions == "listed" else [act.edition]
            for edition in editions:
                words = f"{act.title}, revisão {edition}" if habits.revisions == "listed" else act.title
                link = f'<a href="{self._link(act, edition)}">{"Baixar" if habits.plain_labels else words}</a>'
                rows.append(f"<li>{words} {link}</li>" if habits.plain_labels else f"<li>{link}</li>")
        pages = range(1, -(-len(listed) // size) + 1)
        pager = "".join(f'<a href="?pagina={n}">{n}</a> ' for n in pages if n != number and abs(n - number) <= 2)
        body = f"<p>Normas deste órgão.</p><ul>{''.join(rows)}</ul>"
        body += f'<nav class="pagination">{pager}</nav>' if pager else ""
        response = self._page(request, "Legislação", body, "latin-1" if habits.latin_query else "utf-8")
        if habits.needs_cookie and response.status == 200:
            response.headers["Set-Cookie"] = "sessao=aberta; Path=/"
        return response

    def _link(self, act, edition):
        habits = self.habits
        extension = "html" if habits.wrapper in ("frame", "refresh") else habits.format
        name = f"ato{act.number}{f'_Rev.{edition}' if habits.revisions else ''}.{extension}"
        if habits.latin_query:
            return f"baixar.asp?arquivo=Resolução-{name}"
        return self._with_token(f"{self.folder}/{quote(name)}")

    def _with_token(self, path):
        if not self.habits.token:
            return path
        tick = next(self._ticks)
        token = f"{self.round:04x}c0de{hashlib.sha256(str(tick).encode()).hexdigest()[:16]}"
        return TOKENS[self.habits.token](path, token, tick).replace("&", "&amp;")

    def _troubled(self, request, trouble, whole):
        if trouble in ("403", "500"):
            return Response("", int(trouble))
        if trouble == "maintenance":
            return self._page(request, "Em manutenção", "<p>Sistema em manutenção. Tente mais tarde.</p>")
        if trouble in ("home", "index"):
            return Response("", 302, headers={"Location": "/" if trouble == "home" else f"{self.folder}/"})
        if trouble == "cut" and whole.status == 200:
            body = gzip.decompress(whole.body) if self.habits.gzipped else whole.body
            if whole.content_type == "application/pdf":
                return Response(body[: len(body) // 2], content_type=whole.content_type)
            if whole.content_type.startswith("text/html"):
                error = b"<br /><b>Fatal error</b>: Out of memory in <b>/var/www/ato.php</b> on line <b>9</b>"
                return Response(body[: body.rindex(b"<", 0, len(body) * 2 // 3)] + error)
            return Response(body[: len(body) // 2], headers={"Content-Length": str(len(body))})
        return None if trouble else whole

    def _page(self, request, title, body, charset="utf-8"):
        tick = next(self._ticks)
        noise = (
            f"<script>var pedido = {tick}</script><p>Gerado em 02/01/2027 10:{tick // 60 % 60:02}:{tick % 60:02}</p>"
        )
        page = (
            f"<!DOCTYPE html><html><head><title>{title}</title></head><body><nav><a href='/'>Início</a></nav>"
            f"<main><h1>{title}</h1>{body}</main><footer>{noise if self.habits.noisy else ''}</footer></body></html>"
        )
        return self._sent(request, page.encode(charset), HTML.replace("utf-8", charset))

    def _sent(self, request, body, content_type):
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:16]}"'} if self.habits.validators else {}
        if headers and request.headers["If-None-Match"] == headers["ETag"]:
            return Response(status=304, content_type=None, headers=headers)
        if self.habits.gzipped:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        return Response(body, content_type=content_type, headers=headers)
