"""SYNTHETIC: INLABS, after its official clients and other projects' reports of its answers."""

import io
import zipfile
from datetime import date
from urllib.parse import parse_qsl
from uuid import uuid4
from zlib import crc32

from monitor.sources.service import credential_headers
from tests.monitor.collectors.connectors.mocks.dou import ANEEL
from tests.monitor.collectors.connectors.mocks.publisher import NOT_FOUND, Publisher, require, today
from tests.support.origin import Response

ACCOUNT = {"email": "ana@example.org", "password": "s&nha: ç"}
HEAD = "<!DOCTYPE html><html><head><title>Imprensa Nacional - INLABS</title></head><body>"
LOGIN_PAGE = Response(f'{HEAD}<form action="logar.php"><input name="email"><input type="password" name="password">')
FILE_BROWSER = Response(f'{HEAD}<a href="logout.php">Sair</a><a href="?p=2020-01-02">2020-01-02</a></body></html>')
MAINTENANCE = Response(f"{HEAD}<h1>Estamos em manutenção</h1><p>Tente mais tarde.</p></body></html>")


def act_xml(text, title="", **attributes):
    stated = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return (
        f"\ufeff<xml><article {stated}>\n<body><Identifica><![CDATA[ {title}]]></Identifica><Ementa />"
        f"<Texto><![CDATA[{text}]]></Texto></body><Midias /></article></xml>"
    )


class InlabsMock(Publisher):
    connector, base_path = "inlabs", "/"
    credentials = credential_headers(*ACCOUNT.values())

    def __init__(self, origin):
        super().__init__(origin)
        self.editions = {}  # by day and section, the files of each ZIP
        self.edition_faults = {}
        self.session, self.logins, self.password = None, 0, ACCOUNT["password"]
        self.lasts = self.left = 10**6  # requests in a session

    def publish(self, name, days=30, day=None, section="DO1", kind="Portaria", body=ANEEL, text=None, title=None):
        """A list of texts is an act in parts. Returns the names of its files."""
        title, day, number = title or f"{kind.upper()} {name.upper()}", day or today(), crc32(name.encode())
        text = text or (
            f'<p class="identifica">{title}</p><p>Art. 1º O prazo é de {days} dias.</p>'
            "<p>Art. 2º Este ato entra em vigor na data de sua publicação.</p>"
        )
        stated = {"idMateria": number, "pubName": section, "pubDate": f"{day:%d/%m/%Y}", "artType": kind}
        stated |= {"artCategory": body, "editionNumber": "170", "pdfPage": self.origin.url("/pdf?a=1&amp;pagina=20")}
        parts = {"": text} if isinstance(text, str) else {f"-{at}": part for at, part in enumerate(text, 1)}
        files = {
            f"515_{day:%Y%m%d}_{number}{suffix}.xml": act_xml(part, "" if at else title, numberPage=20 + at, **stated)
            for at, (suffix, part) in enumerate(parts.items())
        }
        self.editions.setdefault((day, section), {"1_MME_01_001.jpg": "\xff"}).update(files)
        return list(files)

    def revise(self, name, days):
        self.publish(name, days)

    def archive(self, day, section):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in self.editions[day, section].items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return data.getvalue()

    def answer(self, request):
        if (request.method, request.path) != ("POST", "/logar.php"):
            return super().answer(request)
        self.logins += 1
        if dict(parse_qsl(request.body.decode())) != ACCOUNT | {"password": self.password}:
            return Response(HEAD, headers={"Set-Cookie": "PHPSESSID=1"})  # it refuses without a word
        self.session, self.left = f"inlabs_session_cookie={uuid4().hex}", self.lasts
        return Response("", 302, headers={"Set-Cookie": self.session, "Location": "index.php?p="})

    def route(self, path, query, headers):
        require(headers["origem"] == "736372697074" and "Authorization" not in headers, "headers")
        if path == "/acessar.php":
            return LOGIN_PAGE
        require(path == "/index.php", "path")
        if str(self.session) not in headers.get("Cookie", "") or self.left <= 0:
            return Response("", 302, headers={"Location": "acessar.php"})
        if "dl" not in query:
            return FILE_BROWSER
        self.left -= 1
        day, section = date.fromisoformat(query["p"][0]), query["dl"][0].removeprefix(f"{query['p'][0]}-")[:-4]
        require(section in ("DO1", "DO2", "DO3", "DO1E", "DO2E", "DO3E") and day <= today(), "day or section")
        self.downloads[day, section] += 1
        if fault := self.edition_faults.get((day, section)):
            return fault
        if (day, section) in self.editions:
            return Response(self.archive(day, section), content_type="application/octet-stream")
        return NOT_FOUND if any(day == other for other, _section in self.editions) else FILE_BROWSER
