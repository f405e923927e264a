"""Link addresses made absolute and free of what differs between two visits."""

import hashlib
import re
from urllib.parse import quote, urljoin, urlsplit, urlunsplit

from ingestion.reading.wording import names_file

_VOLATILE_PARAMETER = re.compile(
    r"""utm_\w+ | [pm]t?[km]_(?:campaign|kwd|source|medium|content|cid) | (?:fb|g|d|ms|y|tw|tt)clid | [gw]braid
    | gad_source | mc_[ce]id | igshid | _ga | _gl | _hs(?:enc|mi) | mkt_tok | srsltid
    | (?:php|j|asp\.net_|asp)sess(?:ion)?id\w* | cfid | cftoken | p_auth | p_p_auth | _authenticator
    | [\w-]*[cx]srf[\w-]* | _?(?:wp)?nonce | _token | authenticity_token | __requestverificationtoken
    | _afr\w+ | _adf\.ctrl-state | jfwid | dswid | conversationid
    | _ | _dc | no_?cache | cache_?bust(?:er)? | rnd | rand(?:om)?""",
    re.VERBOSE | re.IGNORECASE,
)
# These names can also identify a document, so the value has to look like a session.
_SESSION_BY_VALUE = re.compile(
    r"(?:sid|sess(?:ion)?(?:_?(?:id|key|token))?)=(?:(?=\d*[a-z])(?=[a-z]*\d)[a-z\d]{6,}|[\w.%-]{16,})"
    r"|(?:id_?)?sessao(?:_?id)?=(?=\d*[a-z])(?=[a-z]*\d)[a-z\d]{12,}",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/;]*|/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)", re.IGNORECASE)
_TRACKING_FRAGMENT = re.compile(r"\.[\w.-]+$|:~:|utm_|xtor=")
_BROKEN_ACROSS_LINES = re.compile(r"[\t\r\n]")
_UNESCAPED = re.compile(r"[^!-~][^!-~]*")
_WEB_SCHEMES = ("http", "https", "ftp", "")
_SIGNATURE = re.compile(
    r"(?:x-(?:amz|goog)-[\w-]+|signature|expires|awsaccesskeyid|key-pair-id|policy)=", re.IGNORECASE
)
_IS_SIGNED = re.compile(r"[?&](?:x-(?:amz|goog)-signature|expires=\d{10}&(?:.*&)?signature)=", re.IGNORECASE)
_MOMENT = re.compile(r"(?:t|ts|time|timestamp)=[12]\d{9}(?:\d{3})?|refresh=[\da-f]{13,}", re.IGNORECASE)
_PASS = re.compile(r"(?:access_?)?token=.{12,}", re.IGNORECASE)


def unsigned(address: str) -> str:
    """An address without the signature that lets it be fetched for a while."""
    return _without(address, _SIGNATURE) if _IS_SIGNED.search(address) else address


def lasting_address(address: str) -> str:
    """What two links are compared by: the address, less what a fetch may need but changes at each visit."""
    if "?" not in address:
        return address
    address = _without(unsigned(address), _MOMENT)
    return _without(address, _PASS) if names_file(address.partition("?")[0]) else address


def carries_a_pass(address: str) -> bool:
    """Whether the address has a signature or token that may expire. A timestamp alone does not count."""
    return "?" in address and lasting_address(address) != _without(address, _MOMENT)


def _without(address: str, parameter: re.Pattern[str]) -> str:
    path, _, query = address.partition("?")
    return f"{path}?{'&'.join(pair for pair in query.split('&') if not parameter.match(pair))}".removesuffix("?")


def picture_address(picture: bytes) -> str:
    """What stands for the address of a picture that the document itself carries."""
    return "data:sha256," + hashlib.sha256(picture).hexdigest()[:32]


def clean_address(href: str, base: str = "", charset: str = "") -> str:
    """Return the address that `href` leads to from `base`, or "" when it leads to no document.

    As in browsers, the query is encoded in `charset`, that of the link's page, and the path always in UTF-8.
    """
    try:
        parts = urlsplit(urljoin(base, as_browsers_read(href)))
    except ValueError:
        return ""
    if parts.scheme not in _WEB_SCHEMES:
        return ""
    path = _SESSION_IN_PATH.sub("", parts.path)
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _is_volatile(pair))
    address = urlunsplit((parts.scheme, parts.netloc.lower(), _escaped(path), _escaped_query(query, charset), ""))
    return address + clean_fragment(parts.fragment)


def clean_fragment(fragment: str) -> str:
    """What follows an address, from its "#" on; nothing when it only tracks the visit."""
    return f"#{_escaped(fragment)}" if fragment and not _TRACKING_FRAGMENT.match(fragment) else ""


def as_browsers_read(href: str) -> str:
    return _BROKEN_ACROSS_LINES.sub("", href.strip()).replace("\\", "/")


def _escaped(part: str) -> str:
    """One spelling for spaces and accents, whether or not the page escaped them."""
    return _UNESCAPED.sub(lambda found: quote(found[0], errors="replace"), part)


def _escaped_query(query: str, charset: str) -> str:
    if query.isascii() or not charset or charset.lower().startswith("utf"):
        return _escaped(query)
    # A character that the charset lacks is sent as an HTML character reference.
    return _UNESCAPED.sub(lambda found: quote(found[0], encoding=charset, errors="xmlcharrefreplace"), query)


def _is_volatile(pair: str) -> bool:
    return bool(_VOLATILE_PARAMETER.fullmatch(pair.partition("=")[0]) or _SESSION_BY_VALUE.fullmatch(pair))
