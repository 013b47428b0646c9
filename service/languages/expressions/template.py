"""A value from a flow file, compiled once and rendered for each run."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import msgspec
from jinja2 import TemplateSyntaxError, nodes

from riel.ports.errors import CallError, Kind
from riel.ports.values import Json
from riel.service.core.budget import LONG_TEXT, charged
from riel.service.languages.expressions.compiler import Evaluate, Names, Reference
from riel.service.languages.expressions.data import as_text, kind_of, plain_json
from riel.service.languages.expressions.errors import ExpressionError, OverLimit, UnusableValue
from riel.service.languages.expressions.library import JINJA
from riel.service.languages.expressions.limits import (
    MAX_DEPTH,
    MAX_SOURCE,
    MAX_SYNTAX_DEPTH,
    Evaluation,
    current_evaluation,
)
from riel.service.languages.expressions.statements import TextCompiler

Path = tuple[str | int, ...]
_TOO_DEEP = f"it passes the limit of {MAX_SYNTAX_DEPTH} levels of nesting"


class Template(msgspec.Struct, frozen=True):
    source: Json
    references: frozenset[Reference]
    """Each name that the template reads, with the first field read from it, such as ("steps", "row")."""
    is_constant: bool
    _evaluate: Evaluate

    def render(self, scope: Mapping[str, Json]) -> Json:
        """Returns the value, which may share parts with the scope. Raises a `CallError` of the kind `data`."""
        return self._evaluate(scope)

    def test(self, scope: Mapping[str, Json]) -> bool:
        value = self._evaluate(scope)
        if not isinstance(value, bool):
            reason = f"a condition must be true or false, not {kind_of(value)}; compare it with something"
            raise CallError(Kind.DATA, _with_source(reason, str(self.source)))
        return value


def compile_value(value: Json, *, timezone: str = "UTC", percent_encode: bool = False) -> Template:
    """Compiles the expressions anywhere in `value`. With `percent_encode`, text is treated as a URL's path."""
    value_compiler = _ValueCompiler(timezone, percent_encode)
    evaluate = value_compiler.value(value, ())
    return Template(value, frozenset(value_compiler.references), value_compiler.is_constant, evaluate)


class _ValueCompiler:
    """Compiles each text and key in a nested value, and collects what they refer to."""

    def __init__(self, timezone: str, percent_encode: bool) -> None:
        self.timezone = timezone
        self.percent_encode = percent_encode
        self.references: set[Reference] = set()
        self.is_constant = True

    def value(self, value: Any, path: Path) -> Evaluate:
        if len(path) > MAX_DEPTH:
            raise ExpressionError(f"the value passes the limit of {MAX_DEPTH} levels of nesting", path)
        if isinstance(value, Mapping):
            pairs = [(self.key(key, (*path, key)), self.value(item, (*path, key))) for key, item in value.items()]
            return lambda names: _object(pairs, names)
        if isinstance(value, (list, tuple)):
            items = [self.value(item, (*path, index)) for index, item in enumerate(value)]
            return lambda names: [item(names) for item in items]
        if isinstance(value, str):
            return self.text(str(value), path, keep_type=not self.percent_encode)
        constant = value.isoformat() if isinstance(value, date) else value
        return lambda names: constant

    def key(self, key: Any, path: Path) -> Evaluate:
        return self.text(str(key) if key is None or isinstance(key, date) else as_text(key), path, keep_type=False)

    def text(self, source: str, path: Path, *, keep_type: bool) -> Evaluate:
        if "{{" not in source and "{%" not in source:
            return (lambda names: charged(source)) if len(source) > LONG_TEXT else (lambda names: source)
        compiler = TextCompiler(self.percent_encode)
        try:
            body = _parse(source)
            lone = _lone_expression(body) if keep_type else None
            evaluate = compiler.expression(lone) if lone else compiler.template(body)
        except (ExpressionError, UnusableValue, OverLimit) as error:
            raise ExpressionError(_with_source(str(error), source), path) from None
        self.references |= compiler.references
        self.is_constant = False
        return _with_call_errors(
            _without_budget(evaluate) if compiler.only_paths else _with_budget(evaluate, self.timezone), source
        )


def _parse(source: str) -> list[nodes.Node]:
    if len(source) > MAX_SOURCE:
        raise ExpressionError(f"it passes the limit of {MAX_SOURCE:,} characters")
    try:
        body = JINJA.parse(source).body
    except (TemplateSyntaxError, ValueError, SyntaxError) as error:
        raise ExpressionError(f"cannot read the expression: {str(error).splitlines()[0].rstrip('.')}") from None
    except RecursionError:
        raise ExpressionError("it passes the limit of nesting") from None
    level = body
    for _ in range(MAX_SYNTAX_DEPTH):
        for node in level:
            if isinstance(node, nodes.Const) and isinstance(node.value, str) and not node.value.isascii():
                node.value = _join_surrogates(node.value)
        level = [child for node in level for child in node.iter_child_nodes()]
    if level:
        raise ExpressionError(_TOO_DEEP)
    return body


def _join_surrogates(text: str) -> str:
    """JSON spells an emoji as two escapes, which Jinja reads as two halves that cannot be stored."""
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise ExpressionError("a quoted text holds half of a surrogate pair, which is no character") from None


def _lone_expression(body: list[nodes.Node]) -> nodes.Node | None:
    """Returns the expression that is the whole text, if there is one. Such an expression keeps its value's type."""
    match body:
        # A YAML block scalar ends in a line break that its writer did not mean.
        case [nodes.Output(nodes=[only] | [only, nodes.TemplateData(data="\n")])]:
            return None if isinstance(only, nodes.TemplateData) else only
    return None


def _without_budget(evaluate: Evaluate) -> Evaluate:
    def run(names: Names) -> Json:
        value = evaluate(names)
        return charged(value if type(value) in (str, int, dict, list) else plain_json(value))

    return run


def _with_budget(evaluate: Evaluate, timezone: str) -> Evaluate:
    def run(names: Names) -> Json:
        token = current_evaluation.set(Evaluation(names, timezone))
        try:
            return charged(plain_json(evaluate(names)))
        finally:
            current_evaluation.reset(token)

    return run


def _with_call_errors(evaluate: Evaluate, source: str) -> Evaluate:
    def run(names: Names) -> Json:
        try:
            return evaluate(names)
        except (UnusableValue, OverLimit, ValueError, TypeError, ZeroDivisionError) as error:
            reason = str(error)
        except OverflowError:
            reason = "a number is too large"
        except RecursionError:
            reason = "a value is nested too deeply"
        raise CallError(Kind.DATA, _with_source(reason, source))

    return run


def _object(pairs: list[tuple[Evaluate, Evaluate]], names: Names) -> Json:
    result = {key(names): item(names) for key, item in pairs}
    if len(result) < len(pairs):
        raise CallError(Kind.DATA, "two keys of one object came out the same")
    return result


def _with_source(reason: str, source: str) -> str:
    source = " ".join(source[:1000].split())
    return f"{reason} (in {source[:200]}{'...' * (len(source) > 200)})"
