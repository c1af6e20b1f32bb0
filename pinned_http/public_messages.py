"""What a stranger may be told of an error. The sentences are fixed, so none can hold an address, a rule or a remedy."""

# A name that leads inside gets the very words of one that does not exist. Or a form could be used to map a network.
NO_PUBLIC_ADDRESS = "The URL's host could not be found at a public address."
OUR_FAULT = "The request could not be made, because of a problem on our side."

_REASONS = {
    NO_PUBLIC_ADDRESS: "resolve_failed private_or_internal_address address_denied redirect_to_internal "
    "proxy_as_destination",
    OUR_FAULT: "proxy_authentication proxy_refused proxy_unreachable resolver_failed resolver_busy unbound_secret "
    "unresolved_secret_ref worker_unavailable backend_unavailable browser_server_unavailable overloaded write_failed",
    "The URL is not valid.": "invalid_url",
    "The URL is not a web address.": "unsupported_scheme",
    "The URL must use https.": "https_required",
    "The URL's host or port is not allowed.": "host_not_allowed host_denied outside_endpoint bad_port",
    "The server redirects too many times.": "redirect_limit",
    "The server redirects to a place that cannot be followed.": "cross_origin_credentialed_redirect "
    "cross_origin_body_redirect unrepeatable_body unsupported_redirect_scheme redirect_to_invalid",
    "The site's robots.txt does not allow this URL.": "robots_disallowed",
    "The server's certificate is not valid, or is not trusted.": "certificate_rejected",
    "The server closed the connection without a reply.": "no_reply",
    "The server's reply is too large.": "body_too_large head_too_large page_too_complex archive_too_large",
    "The file does not have the expected checksum.": "digest_mismatch",
    "The site does not let programs read this page.": "challenge blocked",
    "The page has no content that can be read.": "empty needs_javascript extraction_failed",
}
BY_REASON = {reason: sentence for sentence, reasons in _REASONS.items() for reason in reasons.split()}
