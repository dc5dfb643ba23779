"""Stands in for `ssl`, so that HTTP clients can set it up. The host speaks TLS, and always verifies."""

from typing import NoReturn

OPENSSL_VERSION = "OpenSSL is not used: the host speaks TLS"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
HAS_SNI = True
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS, PROTOCOL_TLS_CLIENT = 2, 16


class SSLError(OSError):
    """Never raised: a bad certificate is a failed connection."""


class SSLCertVerificationError(SSLError):
    """Never raised."""


CertificateError = SSLCertVerificationError


class SSLSocket:
    """Never made."""


class SSLObject:
    """Never made."""


class SSLContext:
    """Takes any settings, and has no effect."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        self.check_hostname, self.verify_mode, self.options = True, CERT_REQUIRED, 0

    def _ignore(self, *args: object, **kwargs: object) -> None:
        pass

    load_default_certs = load_verify_locations = set_alpn_protocols = set_ciphers = _ignore

    def load_cert_chain(self, *args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError("a pack cannot present a client certificate")

    def wrap_socket(self, *args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError("a pack has no sockets: use urllib, requests or httpx")


create_default_context = _create_unverified_context = SSLContext
