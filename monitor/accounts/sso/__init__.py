"""Sign-in by OpenID Connect. `provider` asks, `identities` applies the answer, and `rechecking` keeps it true."""
