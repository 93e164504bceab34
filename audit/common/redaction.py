"""Keeping credentials out of reports, messages and logs."""

import os
import re

_URL = re.compile(r"(?P<scheme>[a-zA-Z][\w+.-]{1,20}://)(?P<user>[^/\s]*@)?(?P<rest>[^\s?]*)(?P<query>\?[^\s/]*=\S*)?")
_SECRET_VARIABLE = re.compile(r"^(AWS|AZURE|GOOGLE|HF|PREFECT)_.*(SECRET|TOKEN|KEY|KEY_ID|AUTH_STRING)$")


def is_url(location: str) -> bool:
    """Whether a location begins with a scheme, such as s3://."""
    return _URL.match(location) is not None


def redact(text: str) -> str:
    """`text` without the user, password and query of its URLs, and without the environment's cloud credentials."""
    text = _URL.sub(lambda url: url["scheme"] + url["rest"], text)
    for name, value in os.environ.items():
        if len(value) >= 6 and _SECRET_VARIABLE.match(name):
            text = text.replace(value, "***")
    return text
