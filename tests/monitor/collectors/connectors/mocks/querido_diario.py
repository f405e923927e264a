"""SYNTHETIC: Querido Diário's search, after the specification of its API 0.19."""

import json
from datetime import UTC, datetime

from tests.monitor.collectors.connectors.mocks.publisher import Publisher, require, today
from tests.support.origin import Response

PARAMETERS = {
    *("territory_ids", "published_since", "published_until", "scraped_since", "scraped_until", "querystring"),
    *("excerpt_size", "number_of_excerpts", "size", "offset", "sort_by"),
}
RECIFE = "2611606"


class QueridoDiarioMock(Publisher):
    connector, base_path = "querido-diario", "/api"

    def __init__(self, origin):
        super().__init__(origin)
        self.files_url = origin.url("/files")
        self.rows, self.texts = {}, {}
        self.cap = 10_000
        self.is_unstable = False  # orders ties anew for each page

    def publish(self, name, days=30, day=None, scraped=None, city=RECIFE, subject="iluminação"):
        self.rows[name] = {
            "territory_id": city,
            "territory_name": "Recife",
            "state_code": "PE",
            "date": (day or today()).isoformat(),
            "scraped_at": (scraped or datetime.now(UTC)).replace(tzinfo=None).isoformat(),
            "edition": name,
            "url": f"{self.files_url}/{name}.pdf",
            "txt_url": f"{self.files_url}/{name}.txt",
            "excerpts": [],
        }
        self.texts[f"{name}.txt"] = f"DECRETO {name}\n\nArt. 1º A obra de {subject} tem o prazo de {days} dias.\n"

    def revise(self, name, days):
        """Scraped again."""
        self.publish(name, days)

    def withdraw(self, name):
        del self.rows[name]

    def route(self, path, query, headers):
        if path.startswith("/files/"):
            file = path.removeprefix("/files/")
            return self.download(file.rpartition(".")[0], self.texts[file], "binary/octet-stream")
        require(path == f"{self.base_path}/gazettes" and query.keys() <= PARAMETERS, "path or parameters")
        require(query["sort_by"][0] in ("relevance", "descending_date", "ascending_date"), "order")
        require(all(len(city) == 7 for city in query.get("territory_ids", ())), "one code for each parameter")
        offset, size = int(query["offset"][0]), int(query["size"][0])
        require(size > 0 and offset + size <= self.cap, "past the cap")
        found = [row for name, row in self.rows.items() if self._matches(name, row, query)]
        found = sorted(found[::-1] if self.is_unstable and offset else found, key=lambda row: row["date"])
        body = {"total_gazettes": min(len(found), self.cap), "gazettes": found[offset : offset + size]}
        return self.list_fault or Response(json.dumps(body), 200, "application/json")

    def _matches(self, name, row, query):
        since, until = (
            datetime.strptime(query[f"scraped_{end}"][0] + "Z", "%Y-%m-%dT%H:%M:%S%z") for end in ("since", "until")
        )
        return (
            since <= datetime.fromisoformat(row["scraped_at"] + "Z") <= until
            and row["territory_id"] in query.get("territory_ids", [row["territory_id"]])
            and query.get("querystring", [""])[0] in self.texts[f"{name}.txt"]
        )
