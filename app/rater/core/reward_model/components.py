"""Connected components of the graph that has a node for each item and an edge for each pair."""

from collections.abc import Iterable, Sequence

Pair = tuple[int, int]


def search_breadth_first(start: int, neighbors: Sequence[list[int]]) -> list[int]:
    """Return the items that are reachable from `start`, nearest first."""
    queue, visited = [start], {start}
    for item in queue:
        unvisited = sorted(set(neighbors[item]) - visited)
        visited.update(unvisited)
        queue += unvisited
    return queue


def find_components(item_count: int, pairs: Iterable[Pair]) -> list[list[int]]:
    """Return the connected components, each in an order that keeps its Laplacian's band narrow."""
    neighbors: list[list[int]] = [[] for _ in range(item_count)]
    for a, b in pairs:
        neighbors[a].append(b)
        neighbors[b].append(a)
    components: list[list[int]] = []
    visited: set[int] = set()
    for item in range(item_count):
        if item not in visited:
            peripheral_item = search_breadth_first(item, neighbors)[-1]
            components.append(search_breadth_first(peripheral_item, neighbors))
            visited.update(components[-1])
    return components
