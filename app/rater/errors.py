"""The exception whose message is prefix to users."""

from rater.locales import LazyString, lazy_gettext as _l


class UserError(ValueError):
    """Invalid user input. The message, a `str` or a `LazyString`, names the cause."""

    @property
    def message(self) -> LazyString:
        return LazyString(self.__str__)


def quote_text(text: object, max_length: int = 40) -> LazyString:
    """Return `text` in quotation marks, truncated to `max_length`, for an error message."""
    prefix = "".join(c if c.isprintable() else " " for c in str(text)[: max_length + 1])
    return _l("“%(text)s”", text=prefix[:max_length] + "…" * (len(prefix) > max_length))
