"""A timestamp authority on loopback: `openssl ts -reply`, under a root and an intermediate of its own."""

import subprocess

from tests.support.origin import Response

SETTINGS = """
[req]
distinguished_name = empty
[empty]
[ca]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[signer]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = middle.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""


class TimestampAuthority:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self._folder, self.root = folder, folder / "root.pem"
        (folder / "settings").write_text(SETTINGS)
        for name, kind, issuer in (("root", "ca", ""), ("middle", "ca", "root"), ("signer", "signer", "middle")):
            self._openssl(
                f"req -x509 -config settings -extensions {kind} -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                f"-subj /CN={name} -keyout {name}.key -out {name}.pem -days 2 "
                + (f"-CA {issuer}.pem -CAkey {issuer}.key" if issuer else "")
            )

    def answer(self, request):
        (self._folder / "query").write_bytes(request.body)
        reply = self._openssl("ts -reply -config settings -queryfile query")
        return Response(reply, content_type="application/timestamp-reply")

    def _openssl(self, words):
        return subprocess.run(["openssl", *words.split()], cwd=self._folder, capture_output=True, check=True).stdout
