"""The last few comparisons, so that paging through one does not repeat it."""

import threading
from collections.abc import Hashable
from weakref import WeakKeyDictionary

from graphmill.query.diffs.comparison import Comparison, Options, compare
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store

_MAX_KEPT = 4
_MAX_KEPT_CHANGES = 20_000_000

_kept: "WeakKeyDictionary[Store, dict[Hashable, Comparison]]" = WeakKeyDictionary()
_keeping = threading.Lock()
# One comparison at a time bounds their memory, and a request that waited may find its own done.
_comparing = threading.Lock()


def recent_comparison(store: Store, old: Snapshot, new: Snapshot, options: Options) -> Comparison:
    # Manifests are never renumbered. A layout follows the graph's config, with no new version.
    key = old.version, new.version, old.layout.json(), new.layout.json(), options
    if (found := _touch(store, key)) is not None:
        return found
    with _comparing:
        found = _touch(store, key) or compare(old, new, options)
        _touch(store, key, found)
    return found


def _touch(store: Store, key: Hashable, fresh: Comparison | None = None) -> Comparison | None:
    """The comparison under a key, if any, which is now the last to be dropped."""
    with _keeping:
        kept = _kept.setdefault(store, {})
        found = kept.pop(key, fresh)
        if found is not None:
            room = _MAX_KEPT_CHANGES - len(found.old_rows)
            while kept and (
                len(kept) >= _MAX_KEPT or sum(len(each.old_rows) for each in kept.values()) > room
            ):
                del kept[next(iter(kept))]
            kept[key] = found
        return found
