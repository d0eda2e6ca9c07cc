"""Our package as a wheel, for the stock recipe to install with micropip."""

from base64 import urlsafe_b64encode
from hashlib import sha256

from rater.site.formats import pack_zip
from rater.site.runtime import read_browser_sources

MICROPIP = "micropip==0.11.1"  # the version that this Pyodide expects
WHEEL_NAME = "you_are_the_rater-0-py3-none-any.whl"
_INFO = "you_are_the_rater-0.dist-info"


def pack_wheel():
    files = read_browser_sources()
    files[f"{_INFO}/METADATA"] = b"Metadata-Version: 2.1\nName: you-are-the-rater\nVersion: 0\n"
    files[f"{_INFO}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [
        f"{name},sha256={urlsafe_b64encode(sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for name, data in files.items()
    ]
    files[f"{_INFO}/RECORD"] = "\n".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    return pack_zip(files)
