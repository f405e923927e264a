"""SYNTHETIC: the DOU's pages. The index has the shape of a recorded one; the page of an act has no recording."""

import json
from datetime import datetime

from tests.monitor.collectors.connectors.mocks.publisher import NOT_FOUND, Publisher, require, today
from tests.support.origin import HTML, Response

EXTRAS = ("DO1E", "DO2E", "DO3E", "DO1A", "DO1ESP", "DO2ESP")
ANEEL = "Ministério de Minas e Energia/Agência Nacional de Energia Elétrica"


def portal(content):
    return (
        "<!DOCTYPE html><html><head><title>Imprensa Nacional</title><script src='/portal.js'></script></head><body>"
        "<div><form><input name='login'><input type='password'></form></div><p>Leia também sobre loterias</p>"
        f'<script id="_busca_params" type="application/json">{{"jsonArray":[]}}</script>{content}</body></html>'
    )


class DouMock(Publisher):
    connector, base_path = "dou", "/"

    def __init__(self, origin):
        super().__init__(origin)
        self.rows, self.pages = {}, {}
        self.day_faults = {}
        self.indexes = []  # the day and section of each one asked for
        self.robots = NOT_FOUND

    def publish(self, name, days=30, day=None, section="DO1", kind="Portaria", body=ANEEL, text=None):
        title = f"{kind.upper()} {name.upper()}"
        self.rows[name] = {
            "pubName": section,
            "urlTitle": name,
            "title": title,
            "content": "",
            "pubDate": f"{day or today():%d/%m/%Y}",
            "editionNumber": "170",
            "numberPage": "20",
            "artType": kind,
            "hierarchyStr": body,
            "hierarchyList": body.split("/"),
        }
        text = text or (
            f'<p class="identifica">{title}</p><p class="dou-paragraph">Art. 1º O prazo é de {days} dias.</p>'
            '<p class="dou-paragraph">Art. 2º Este ato entra em vigor na data de sua publicação.</p>'
        )
        self.pages[name] = portal(f'<div class="texto-dou">{text}</div>')

    def revise(self, name, days):
        self.publish(name, days)
        self.rows[name]["content"] = f"Art. 1º O prazo é de {days} dias..."

    def withdraw(self, name):
        del self.rows[name]

    def route(self, path, query, headers):
        require(headers["User-Agent"].startswith("Mozilla/5.0 (compatible; "), "user agent")
        if path == "/robots.txt":
            return self.robots
        if path.startswith("/web/dou/-/"):
            name = path.removeprefix("/web/dou/-/")
            return self.download(name, self.pages[name], HTML)
        require(path == "/leiturajornal" and query.keys() == {"data", "secao"}, "path or parameters")
        day, section = datetime.strptime(query["data"][0] + "Z", "%d-%m-%Y%z").date(), query["secao"][0].upper()
        require(section in ("DO1", "DO2", "DO3", *EXTRAS) and day <= today(), "day or section")
        self.indexes.append((day, section))
        return self.list_fault or self.day_faults.get(day) or self.index(day, section)

    def index(self, day, section="DO1"):
        rows = [row for row in self.rows.values() if row["pubDate"] == f"{day:%d/%m/%Y}"]
        data = {
            "typeNormDay": {extra: any(row["pubName"] == extra for row in rows) for extra in EXTRAS},
            "dateUrl": f"{day:%d-%m-%Y}",
            "section": section,
            "jsonArray": [row for row in rows if row["pubName"] == section],
        }
        return Response(portal(f'<script id="params" type="application/json">\n\t{json.dumps(data)}\n</script>'))
