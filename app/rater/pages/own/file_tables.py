"""The options files that can be rated: the open file, and snapshots of earlier ones.

A snapshot is a draft that holds a file's names, the features in use and their values. It has the
same name as the stream of the file's answers, "own-file:NAME". Different files with the same name
get "own-file:NAME/2" and so on, which is unambiguous because a file name cannot contain a slash.
"""

import json
from functools import lru_cache, partial
from itertools import count

from rater.core.reward_model.validation import check_feature_rows
from rater.errors import UserError
from rater.locales import lazy_gettext as _l
from rater.pages.own.matching import compute_name_overlap, have_unrelated_features
from rater.pages.own.migrations import is_whole_file_snapshot, read_whole_file_snapshot
from rater.pages.own.preview import TablePreview, preview_options
from rater.pages.own.sources import TableSource, compute_cached, load_file_source
from rater.state.reducer import State
from rater.tables.cells import normalize_name
from rater.tables.options import OptionSet, read_options

SNAPSHOT_VERSION = 2
FILE_PREFIX = "own-file:"
LAST_OPENED_DRAFT = "own-last-opened"  # holds the stream of the most recently opened file

type ParsedOptions = tuple[OptionSet | UserError, TablePreview | None]


def parse_options(state: State, source: TableSource | UserError) -> ParsedOptions:
    if isinstance(source, UserError):
        return source, None
    if isinstance(previewed := preview_options(state, source), UserError):
        return previewed, None
    read = partial(read_options, previewed.grid, previewed.schema)
    return compute_cached(source.origin, "options", previewed.version, read), previewed.preview


def encode_snapshot(options: OptionSet | UserError) -> str:
    """Return JSON, or "" for a table that cannot be read."""
    if isinstance(options, UserError):
        return ""
    fields = {"names": options.names, "features": options.features, "values": options.values}
    snapshot = {"version": SNAPSHOT_VERSION, **fields}
    return json.dumps(snapshot, ensure_ascii=False, separators=(",", ":"))


def decode_snapshot(file_name: str, text: str) -> OptionSet:
    """Raise a UserError that names `file_name` if `text` is not a valid snapshot."""
    try:
        match json.loads(text):
            case {"version": version, "names": [*names], "features": [*features], "values": rows}:
                values = [list(row) for row in check_feature_rows(rows)]
                if (
                    version == SNAPSHOT_VERSION
                    and all(isinstance(label, str) for label in names + features)
                    and len(set(map(normalize_name, names))) == len(names) == len(values) > 1
                    and len(values[0]) == len(features)
                ):
                    return OptionSet(names, features, values, [])
    except ValueError:
        pass
    raise UserError(_l("The saved copy of %(file)s is damaged. Open it again.", file=file_name))


def get_file_name(stream: str) -> str:
    return stream.removeprefix(FILE_PREFIX).partition("/")[0]


def format_title(stream: str) -> str:
    file_name, _, number = stream.removeprefix(FILE_PREFIX).partition("/")
    return f"{file_name} ({number})" if number else file_name


class FileTables:
    """`snapshots` maps each stream to the text that its draft should hold; "" deletes one."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.open_stream: str | None = None
        self.snapshots: dict[str, str] = {}
        self._answered_names: dict[str, set[str]] = {}  # by stream, including undone answers
        for event in state.log:
            draft_name, stream = str(event.get("name")), str(event.get("on"))
            if draft_name.startswith(FILE_PREFIX):
                self.snapshots[draft_name] = state.get_text(draft_name)
            elif stream.startswith(FILE_PREFIX) and event.get("type") == "answer":
                names = self._answered_names.setdefault(stream, set())
                names.update(str(event.get(side)) for side in "ab")
        for stream, text in self.snapshots.items():
            if is_whole_file_snapshot(text):
                options = read_whole_file_snapshot(state, get_file_name(stream), text)
                self.snapshots[stream] = encode_snapshot(options) if options else ""
        if isinstance(source := load_file_source(state, "options"), TableSource):
            self._add_open_file(source)

    def list_streams(self) -> list[str]:
        return sorted(s for s, text in self.snapshots.items() if text or s == self.open_stream)

    def load_table(self, stream: str) -> ParsedOptions:
        if stream == self.open_stream:
            return self._open_table
        return self._load_snapshot(stream), None

    def resolve_file_name(self, file_name: str) -> str:
        """Return the stream that opening `file_name` selected."""
        stream = self.open_stream or self._state.get_text(LAST_OPENED_DRAFT)
        return stream if get_file_name(stream) == file_name else FILE_PREFIX + file_name

    def get_draft_updates(self) -> dict[str, str]:
        """Return the drafts to store. The page writes a draft only when its entry changes.

        The open file's entries are always present. Otherwise, two tabs with different versions of
        a file would overwrite each other's snapshot indefinitely.
        """
        updates = {}
        if stream := self.open_stream:
            updates = {stream: self.snapshots[stream], LAST_OPENED_DRAFT: stream}
        for name, text in self.snapshots.items():
            if text != self._state.get_text(name):
                updates[name] = text
        return updates

    def _load_snapshot(self, stream: str) -> OptionSet | UserError:
        text = self.snapshots.get(stream, "")
        decode = partial(decode_snapshot, get_file_name(stream), text)
        return compute_cached(stream, "decode", text, decode)

    def _add_open_file(self, source: TableSource) -> None:
        """Replace the file's earlier version, and any unanswered table with its name."""
        file_name = source.grid.name
        self._open_table = options, _ = parse_options(self._state, source)
        streams = (FILE_PREFIX + file_name + (f"/{n}" if n > 1 else "") for n in count(1))
        self.open_stream = self._find_earlier_version(file_name, options) or next(
            stream for stream in streams if stream not in self._answered_names
        )
        for stream in self.snapshots.keys() - self._answered_names.keys():
            if get_file_name(stream) == file_name:
                self.snapshots[stream] = ""
        text = compute_cached(source.origin, "encode", options, partial(encode_snapshot, options))
        self.snapshots[self.open_stream] = str(text)

    def _find_earlier_version(self, file_name: str, options: OptionSet | UserError) -> str | None:
        """Return the answered stream for `file_name` that shares most names, if over half."""
        if isinstance(options, UserError):
            return None
        overlaps = {}
        for stream, answered_names in self._answered_names.items():
            if get_file_name(stream) != file_name:
                continue
            earlier = self._load_snapshot(stream)
            if isinstance(earlier, UserError):  # a closed file has answers but no snapshot
                earlier = OptionSet(sorted(answered_names), [], [], [])
            if (earlier.names, earlier.features) == (options.names, options.features):
                return stream
            overlap = compute_name_overlap(
                set(map(normalize_name, earlier.names)), options.index_by_key.keys()
            )
            if overlap > 0.5 and not have_unrelated_features(earlier, options):
                overlaps[stream] = overlap
        return max(overlaps, key=overlaps.__getitem__, default=None)


get_file_tables = lru_cache(maxsize=1)(FileTables)
