"""Decompresses and decodes a file's bytes. Imported on demand, because chardet is large."""

import codecs
import zlib
from gzip import GzipFile
from importlib import resources
from io import BytesIO

import chardet

from rater.errors import UserError, quote_text
from rater.locales import lazy_gettext as _l
from rater.tables.cells import ENCODINGS, MAX_BYTES, check_decompressed_size
from rater.tables.raw_table import DecodingError

# The browser's bundle holds only the modules that importing this one loads. These lines load every
# codec that chardet may report or probe, and the reader for chardet's data files.
_PROBED_ENCODINGS = (
    "cp037 euc_jp euc_kr hz iso2022_jp_2 iso2022_jp_2004 iso2022_jp_ext iso2022_kr latin-1 "
    "utf-7 utf-32 utf-32-be utf-32-le"
).split()
for _encoding in (*ENCODINGS, *_PROBED_ENCODINGS):
    codecs.lookup(_encoding)
resources.files(chardet)


def decompress_gzip(data: bytes) -> bytes:
    """Decompress at most MAX_BYTES + 1 bytes, so that a decompression bomb is harmless."""
    try:
        with GzipFile(fileobj=BytesIO(data)) as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError, EOFError, zlib.error:
        raise UserError(_l("This gzip file is damaged or incomplete.")) from None
    check_decompressed_size(len(content), MAX_BYTES)
    return content


def detect_encoding(data: bytes) -> str | None:
    """Return one of ENCODINGS, or None if `data` is not text."""
    return chardet.detect(
        data,
        max_bytes=MAX_BYTES,
        include_encodings=ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]


def decode_text(data: bytes, encoding: str) -> str:
    name = quote_text(encoding)
    try:
        return data.decode(encoding)
    except UnicodeError:
        message = _l("The file is not valid text in the encoding %(name)s.", name=name)
    except LookupError:
        message = _l("There is no text encoding called %(name)s.", name=name)
    raise DecodingError(message)
