"""A synthetic gazette API with a long backlog, so that faults find a connector between two saves of its cursor."""

import json
import random
from datetime import UTC, datetime, timedelta

from tests.chaos.portal import LONGEST_LATENCY
from tests.support.origin import Origin, Response

DAYS_BETWEEN_GAZETTES = 6


class Gazettes:
    def __init__(self, count):
        self.origin = Origin("127.0.1.100")
        now = datetime.now(UTC).replace(tzinfo=None)
        self.scraped = [now - timedelta(days=DAYS_BETWEEN_GAZETTES * (number + 1)) for number in range(count)]
        self.origin.handle("/gazettes", self._list)
        for number in range(count):
            self.origin.serve(f"/{number}.txt", f"Art. 1º O edital {number} fica aberto.", content_type="text/plain")

    @property
    def source(self):
        options = {"start_date": (min(self.scraped).date() - timedelta(days=1)).isoformat()}
        return {"url": self.origin.url(), "strategy": "API_CURSOR", "connector": "querido-diario", "options": options}

    def close(self):
        self.origin.close()

    def _list(self, request):
        self.origin.closing.wait(random.uniform(0, LONGEST_LATENCY))
        since, until = (datetime.fromisoformat(request.query[f"scraped_{end}"]) for end in ("since", "until"))
        rows = [self._row(number, at) for number, at in enumerate(self.scraped) if since <= at <= until]
        offset, size = int(request.query["offset"]), int(request.query["size"])
        body = {"total_gazettes": len(rows), "gazettes": rows[offset : offset + size]}
        return Response(json.dumps(body), content_type="application/json")

    def _row(self, number, scraped_at):
        url = self.origin.url(f"/{number}.txt")
        city = {"territory_id": "2611606", "territory_name": "Recife", "state_code": "PE"}
        return city | {"date": f"{scraped_at:%F}", "scraped_at": scraped_at.isoformat(), "url": url, "txt_url": url}
