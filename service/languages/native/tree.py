"""Where a run stands in its flow: the stored nodes, and an index over them that can be rebuilt at any time."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeAlias, Unpack, cast

import msgspec

from riel.ports.errors import Failure
from riel.ports.values import Json
from riel.service.core.run import Node, Run, TrackedDict
from riel.service.languages.native.nodes import ItemsNode, NodeFields, NodeStatus, StepNode, StopNode, StopReason
from riel.service.languages.native.steps import Step

Key: TypeAlias = str | int
"""A step's name within its block, or an item's number."""

_STOP_NODE = "$run"
_REVIEW_PLACE_NODE = "$reviewing"
SUCCEEDED = frozenset({"ok", "substituted", "undone"})
UNFINISHED_STEP_STATUSES: frozenset[NodeStatus] = frozenset({"pending", "running", "parked"})
PENDING: StepNode = {"is": "pending"}
_KEPT_ON_RESUME = ("entered", "got", "handled", "handed", "order", "effect")
_PATH_PARTS = re.compile(r"\[(\d+)\]|([^.\[]+)")


class ChildIndex:
    """The children of one block or loop that have yet to start, are running, or are parked."""

    __slots__ = ("active", "parked", "size", "todo")

    def __init__(self, todo: Iterable[Key] = ()) -> None:
        self.todo = deque(todo)
        self.active: set[Key] = set()
        self.parked: set[Key] = set()
        self.size = 0


class StepInstance:
    """A step in a run. A step that loops has an instance for the whole loop and one for each item."""

    __slots__ = ("child_index", "index", "is_container", "is_loop", "key", "parent", "path", "result", "step")

    def __init__(self, step: Step, path: str, parent: "StepInstance | None", index: int | None = None) -> None:
        self.step = step
        self.path = path
        self.parent = parent
        self.index = index
        self.key: Key = step.name if index is None else index
        self.is_loop = step.loops and index is None
        self.is_container = self.is_loop or bool(step.children)
        self.child_index: ChildIndex | None = None
        self.result: Json = None

    def ancestors(self) -> Iterator["StepInstance"]:
        """Yields the enclosing steps and items, nearest first."""
        instance = self.parent
        while instance is not None and instance.parent is not None:
            yield instance
            instance = instance.parent


class Tree:
    """The step instances of one run. Every change of a node goes through the tree, which keeps the index true."""

    __slots__ = (
        "_instances",
        "_order",
        "_table",
        "input",
        "input_hash",
        "nodes",
        "review",
        "root",
        "run_info",
        "stop",
        "to_undo",
        "to_visit",
    )

    def __init__(self, flow: Step, run: Run) -> None:
        self._table = run.nodes
        self.nodes = cast("TrackedDict[StepNode]", run.nodes)
        """The nodes by path. A scan also meets the `ItemsNode`s and the `StopNode`, which have no `is`."""
        self.input = run.input
        self.root = StepInstance(flow, "", None)
        self.to_visit: deque[StepInstance] = deque()
        """The blocks and loops in which a child may now start, or which may now end."""
        self.stop: StopReason | None = run.nodes[_STOP_NODE]["stop"] if _STOP_NODE in run.nodes else None
        self.review: Node | None = run.nodes.get(_REVIEW_PLACE_NODE)
        """How far the review after a correction has come. Only its `step` may work until the review ends."""
        self.run_info: Json = None
        """What expressions see as `run`, kept from its first use."""
        self.input_hash: str | None = None
        """The `edition` of a list that is worked out from this message and flow version."""
        self.to_undo: list[StepInstance] | None = None
        """The instances that a rollback has yet to undo, from the end. It is None until the undoing begins."""
        self._instances: dict[str, StepInstance] = {}
        self._order = 0

    @property
    def halted(self) -> bool:
        """True if nothing more may start, not even an `always` step."""
        return self.stop is not None and self.stop != "expired"

    def child(self, parent: StepInstance, key: Key) -> StepInstance:
        path = f"{parent.path}[{key}]" if parent.is_loop else f"{parent.path}.{key}" if parent.path else str(key)
        instance = self._instances.get(path)
        if instance is None:
            if isinstance(key, int):
                instance = StepInstance(parent.step, path, parent, key)
            else:
                instance = StepInstance(parent.step.children[key], path, parent)
            self._instances[path] = instance
        return instance

    def children(self, parent: StepInstance) -> list[StepInstance]:
        return [self.child(parent, key) for key in self._keys(parent)]

    def find(self, path: str) -> StepInstance | None:
        """Returns the instance at `path`, or None if this version of the flow has no such step."""
        if path in self._instances:
            return self._instances[path]
        instance = self.root
        for number, name in _PATH_PARTS.findall(path):
            if instance.is_loop != bool(number) or (name and name not in instance.step.children):
                return None
            instance = self.child(instance, name or int(number))
        return instance if path else None

    def with_status(self, statuses: Iterable[NodeStatus]) -> list[StepInstance]:
        wanted = frozenset(statuses)
        instances = (self.find(path) for path, node in self.nodes.items() if node.get("is") in wanted)
        return [instance for instance in instances if instance is not None]

    def node(self, instance: StepInstance) -> StepNode:
        return self.nodes.get(instance.path, PENDING)

    def set_status(self, instance: StepInstance, status: NodeStatus, **fields: Unpack[NodeFields]) -> None:
        self.nodes.put(instance.path, {**self.nodes.get(instance.path, PENDING), "is": status, **fields})

    def update(self, instance: StepInstance, **fields: Unpack[NodeFields]) -> None:
        self.nodes.put(instance.path, {**self.node(instance), **fields})

    def end(self, instance: StepInstance, status: NodeStatus, **fields: Unpack[NodeFields]) -> None:
        """Ends or parks an instance, and queues the steps that depend on it for the walk."""
        self.set_status(instance, status, **fields)
        parent = instance.parent
        assert parent is not None
        child_index = parent.child_index or self.child_index(parent)
        child_index.active.discard(instance.key)
        if status == "parked":
            child_index.parked.add(instance.key)
        elif instance.index is None:
            child_index.todo.extend(instance.step.dependents)
        self.to_visit.append(parent)

    def reset(self, instance: StepInstance) -> None:
        """Makes an instance pending again, and keeps the record of the effects that it has had."""
        node = self._table.get(instance.path, {})
        self._table.put(instance.path, {**PENDING, **{name: node[name] for name in _KEPT_ON_RESUME if name in node}})
        instance.result = None

    def set_stop(self, reason: StopReason | None) -> None:
        self.stop = reason
        if reason is None:
            self._table.drop(_STOP_NODE)
        else:
            self._put_stop_node({"stop": reason})

    def set_review(self, review: Node | None) -> None:
        self.review = review
        if review is None:
            self._table.drop(_REVIEW_PLACE_NODE)
        else:
            self._table.put(_REVIEW_PLACE_NODE, review)

    def is_under_review(self, instance: StepInstance, *, or_around: bool = False) -> bool:
        """Returns whether the instance is the step that is being redone or lies inside it, or else encloses it."""
        redone = self.find(self.review["step"]) if self.review else None
        if redone is None:
            return False
        return redone in (instance, *instance.ancestors()) or (or_around and instance in redone.ancestors())

    def begin_wind_down(self) -> bool:
        """Records that the stopping run's work is being wound down. Returns False if that was recorded before."""
        node = cast("StopNode", self._table[_STOP_NODE])
        if "wound_down" in node:
            return False
        self._put_stop_node({**node, "wound_down": True})
        return True

    @property
    def children_cancelled(self) -> bool:
        return "children_cancelled" in self._table[_STOP_NODE]

    def mark_children_cancelled(self) -> None:
        self._put_stop_node({**cast("StopNode", self._table[_STOP_NODE]), "children_cancelled": True})

    def child_index(self, instance: StepInstance) -> ChildIndex:
        if instance.child_index is None:
            child_index = instance.child_index = ChildIndex()
            for child in self.children(instance):
                child_index.size += 1
                status = self.node(child)["is"]
                if status == "pending":
                    child_index.todo.append(child.key)
                elif status in UNFINISHED_STEP_STATUSES:
                    (child_index.active if status == "running" else child_index.parked).add(child.key)
        return instance.child_index

    def rescan(self) -> None:
        """Drops the index, which a reset of nodes outdates, and queues every running block and loop for the walk."""
        self.root.child_index = self.to_undo = None
        for instance in self._instances.values():
            instance.child_index = instance.result = None
        self.to_visit.extend(instance for instance in self.with_status(["running"]) if "entered" in self.node(instance))
        self.to_visit.append(self.root)

    def next_order(self) -> int:
        """Returns the `order` for the step that takes effect now."""
        self._order = 1 + (self._order or max((node.get("order", 0) for node in self.nodes.values()), default=0))
        return self._order

    def items_node(self, loop: StepInstance) -> ItemsNode | None:
        return cast("ItemsNode | None", self._table.get(f"{loop.path}[]"))

    def set_items(self, loop: StepInstance, node: ItemsNode) -> None:
        self._table.put(f"{loop.path}[]", dict(node))
        loop.child_index = None

    def items(self, loop: StepInstance) -> list[Json]:
        stored = self.items_node(loop)
        return stored["items"] if stored else []

    def result(self, instance: StepInstance) -> Json:
        node = self.node(instance)
        if "value" in node or "entered" not in node:
            return node.get("value")
        if instance.result is None:
            inner = [(child, self.node(child)["is"] in SUCCEEDED) for child in self.children(instance)]
            if instance.is_loop:
                instance.result = [self.result(child) if succeeded else None for child, succeeded in inner]
            else:
                instance.result = {child.key: self.result(child) for child, succeeded in inner if succeeded}
        return instance.result

    def failure(self, instance: StepInstance) -> Failure | None:
        """Returns the instance's own failure, or else the first among its children that have the same status."""
        node = self.node(instance)
        if "error" in node:
            return msgspec.convert(node["error"], Failure)
        if "entered" in node and node["is"] in ("failed", "parked", "ignored"):
            same_status = (child for child in self.children(instance) if self.node(child)["is"] == node["is"])
            return next(filter(None, map(self.failure, same_status)), None)
        return None

    def _put_stop_node(self, node: StopNode) -> None:
        self._table.put(_STOP_NODE, dict(node))

    def _keys(self, instance: StepInstance) -> Iterable[Key]:
        if not instance.is_loop:
            return instance.step.children
        if instance.step.for_each is not None:
            return range(len(self.items(instance)))
        rounds = 0
        while f"{instance.path}[{rounds}]" in self.nodes:
            rounds += 1
        return range(rounds)
