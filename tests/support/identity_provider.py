"""A real OpenID provider on loopback: oidc-provider-mock, which is Authlib's server."""

import threading
import time
import warnings
from contextlib import contextmanager
from operator import attrgetter
from urllib.parse import urlsplit

import flask
import oidc_provider_mock
import requests
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from django.test import Client
from joserfc import jwt
from joserfc.jwk import RSAKey
from oidc_provider_mock._app import OpenIDCode
from oidc_provider_mock._storage import storage
from werkzeug.serving import make_server


def _id_token_claims(grant, client):
    config = grant.get_jwt_config(None)
    return {"iss": config["iss"], "exp": int(time.time()) + config["exp"]}


# The package calls Authlib's server by the names that it had before 1.10. DATTA uses none of these classes.
FlaskOAuth2Request.redirect_uri = property(attrgetter("payload.redirect_uri"))
FlaskOAuth2Request.data = property(attrgetter("payload.data"))
OpenIDCode.get_client_claims = _id_token_claims
OpenIDCode.resolve_client_private_key = lambda grant, client: grant.get_jwt_config(None)["key"]


def signed(claims):
    """An ID token with the key of the provider that is answering."""
    key = RSAKey.import_key(storage.jwk.as_dict(is_private=True))
    return jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)


class Provider:
    """It adds the check of PKCE, which the package lacks. While `down`, it answers 503."""

    def __init__(self, **options):
        self.down = False
        self.edit_tokens = lambda tokens: tokens
        self._challenges = set()
        app = oidc_provider_mock.app(require_nonce=True, **options)
        app.before_request(self._check)
        app.after_request(self._edited)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def knows(self, subject, *groups, **claims):
        usual = {"preferred_username": subject, "email": f"{subject}@example.org", "groups": groups}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        requests.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def revokes(self, subject):
        requests.post(f"{self.url}/users/{subject}/revoke-tokens").raise_for_status()

    def way_back(self, client, subject, **query):
        """Start in this client, sign in at the provider, and return the address that it sends the browser to."""
        address = client.get("/sso/start/", query)["Location"]
        back = urlsplit(requests.post(address, {"sub": subject}, allow_redirects=False).headers["Location"])
        return f"{back.path}?{back.query}"

    def signs_in(self, subject, **query):
        client = Client()
        return client, client.get(self.way_back(client, subject, **query))

    def _check(self):
        request = flask.request
        if self.down:
            return "", 503
        if request.args.get("code_challenge_method") == "S256":
            self._challenges.add(request.args["code_challenge"])
        is_exchange = request.form.get("grant_type") == "authorization_code"
        if is_exchange and create_s256_code_challenge(request.form["code_verifier"]) not in self._challenges:
            return {"error": "invalid_grant"}, 400
        return None

    def _edited(self, response):
        if flask.request.path == "/oauth2/token" and response.status_code == 200:
            response.data = flask.json.dumps(self.edit_tokens(response.json))
        return response


@contextmanager
def running_provider(settings, **options):
    warnings.filterwarnings("ignore", module=r"oidc_provider_mock|authlib\.oidc\.core\.grants")
    provider = Provider(**options)
    threading.Thread(target=provider.server.serve_forever, args=[0.01], daemon=True).start()
    settings.DATTA_OIDC_ISSUER, settings.DATTA_OIDC_CLIENT_ID, settings.DATTA_OIDC_CLIENT_SECRET = (
        provider.url,
        "d",
        "s",
    )
    settings.DATTA_OIDC_ROLES = [("todos", "viewer"), ("regulação", "curator"), ("ti", "admin")]
    settings.DATTA_OIDC_CONTEXTS = [("jurídico", "políticas internas")]
    try:
        yield provider
    finally:
        provider.server.shutdown()
        provider.server.server_close()
