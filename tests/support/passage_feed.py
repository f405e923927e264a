"""An index that follows a context's passage feed."""

import json

from tests.support.api import API


class Index:
    def __init__(self, api, context, **asked):
        self.api, self.context, self.asked = api, context, asked
        self.passages, self.cursor = {}, ""

    def ask(self, **more):
        return self.api.get(
            f"{API}passages/feed/", {"context": self.context.pk, "after": self.cursor, **self.asked, **more}
        )

    def read_page(self, **more):
        response = self.ask(**more)
        assert response.status_code == 200, response.content
        page = response.json()
        for news in page["results"]:
            if news["op"] == "upsert":
                self.passages[news["id"]] = {name: value for name, value in news.items() if name != "op"}
            else:
                self.passages.pop(news["id"], None)
        self.cursor = page["cursor"]
        return page

    def catch_up(self, **more):
        """Returns all that the feed said."""
        said = []
        while True:
            page = self.read_page(**more)
            said += page["results"]
            if not page["more"]:
                return said

    def export(self):
        return exported(self.api, self.context, **({} if self.asked.get("superseded") else {"in_force": True}))


def exported(api, context, **asked):
    lines = [
        json.loads(line) for line in api.get(f"{API}contexts/{context.pk}/passages/", asked).getvalue().splitlines()
    ]
    by_id = {line["id"]: line for line in lines}
    assert len(by_id) == len(lines)
    return by_id
