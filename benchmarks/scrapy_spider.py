"""A minimal change monitor on Scrapy and lxml, run in Scrapy's own environment."""

import difflib
import hashlib
import sqlite3
import zlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import lxml.etree
import scrapy


class Monitor(scrapy.Spider):
    name = "monitor"
    custom_settings = {
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "COOKIES_ENABLED": False,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "HTTPERROR_ALLOWED_CODES": [304],
    }

    async def start(self) -> AsyncIterator[scrapy.Request]:
        self.db = sqlite3.connect("state/pages.db")
        self.db.execute("CREATE TABLE IF NOT EXISTS head(url PRIMARY KEY, etag, modified, hash)")
        self.db.execute("CREATE TABLE IF NOT EXISTS body(hash PRIMARY KEY, text)")
        self.known = {row[0]: row[1:] for row in self.db.execute("SELECT * FROM head")}
        for url in Path("urls.txt").read_text().split():
            etag, modified, _ = self.known.get(url, (None, None, None))
            headers = {k: v for k, v in (("If-None-Match", etag), ("If-Modified-Since", modified)) if v}
            yield scrapy.Request(url, headers=headers, errback=self.failed)

    def parse(self, response: scrapy.http.Response) -> None:
        if response.status == 304:
            return
        root = lxml.etree.HTML(response.text or "<p>")
        lxml.etree.strip_elements(root, "script", "style", with_tail=False)
        if self.css:
            root = root.cssselect(self.css)[0]
        text = "\n".join(filter(None, map(str.strip, root.itertext())))
        digest = hashlib.sha256(text.encode()).hexdigest()
        old = self.known.get(response.url, (None, None, None))[2]
        if digest != old:
            self.db.execute("INSERT OR IGNORE INTO body VALUES(?, ?)", (digest, zlib.compress(text.encode(), 1)))
        if old and digest != old:
            before = zlib.decompress(self.db.execute("SELECT text FROM body WHERE hash=?", (old,)).fetchone()[0])
            diff = difflib.unified_diff(before.decode().splitlines(), text.splitlines(), lineterm="")
            print(f"CHANGED: {response.url}", *diff, sep="\n", flush=True)
        row = (response.url, response.headers.get("ETag"), response.headers.get("Last-Modified"), digest)
        self.db.execute("REPLACE INTO head VALUES(?, ?, ?, ?)", row)

    def failed(self, failure: Any) -> None:
        print(f"ERROR: {failure.request.url}\n{failure.value!r}", flush=True)

    def closed(self, reason: str) -> None:
        self.db.commit()
