"""The hosts that a certificate is for."""

from cryptography import x509


def names_in(pem: bytes) -> list[str]:
    """Of the first certificate: its DNS names and IP addresses, or else its common name."""
    certificate = x509.load_pem_x509_certificate(pem)
    for extension in certificate.extensions:
        if isinstance(listed := extension.value, x509.SubjectAlternativeName):
            addresses = map(str, listed.get_values_for_type(x509.IPAddress))
            return [*listed.get_values_for_type(x509.DNSName), *addresses]
    common = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return [str(name.value) for name in common]
