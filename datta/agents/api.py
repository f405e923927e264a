"""Reading DATTA's REST API under a user's token."""

from typing import Any
from urllib.parse import urlsplit

import requests
from mcp.server.mcpserver.exceptions import ToolError

TIMEOUT_SECONDS = 60
_LOOPBACK = ("127.0.0.1", "::1", "localhost")

Json = dict[str, Any]


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = url, token

    def get(self, path: str, *, may_be_absent: bool = False, **asked: object) -> Json:
        """Raises ToolError. `may_be_absent` returns the body of a 404 as any other."""
        response = self._request(path, {name: str(value) for name, value in asked.items() if value not in (None, "")})
        try:
            body: Json = response.json()
        except requests.JSONDecodeError:
            problem = f"{self.url} answered {response.status_code}, and not as DATTA's API. Check DATTA_BASE_URL."
            raise ToolError(problem) from None
        if response.status_code == 200 or (may_be_absent and response.status_code == 404):
            return body
        raise ToolError(f"DATTA answered {response.status_code}: {response.text}")

    def _request(self, path: str, parameters: dict[str, str]) -> requests.Response:
        # Tools run on several threads, which may not share a session.
        with requests.Session() as session:
            session.trust_env = urlsplit(self.url).hostname not in _LOOPBACK  # a proxy would be shown the token
            try:
                address = f"{self.url}/api/v1/{path}"
                return session.get(
                    address, params=parameters, auth=self._sign, timeout=TIMEOUT_SECONDS, allow_redirects=False
                )
            except requests.RequestException as error:
                cause = type(error).__name__
                raise ToolError(f"DATTA did not answer at {self.url} ({cause}). Nothing was read.") from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Token {self._token}"
        return request
