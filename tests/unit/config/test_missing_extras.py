"""`validate` gives the command that installs what a port or a trigger lacks."""

import pytest

from riel.service.wiring.project import check_project

FLOW = "flows: [{name: f, trigger: {%s}, steps: {a: {set: 1}}}]"


@pytest.mark.parametrize(
    ("config", "extra"),
    [
        ("ports: {p: {adapter: redis, url: 'redis://localhost'}}", "redis"),
        ("ports: {p: {adapter: amqp, url: 'amqp://localhost'}}", "amqp"),
        ("ports: {p: {adapter: sqs, url: 'https://sqs.eu-west-1.amazonaws.com'}}", "sqs"),
        ("ports: {p: {adapter: sql, url: 'postgresql://localhost/shop'}}", "postgres"),
        ("ports: {p: {adapter: sql, url: 'sqlite:///shop.db'}}", None),
        (FLOW % "adapter: redis, url: 'redis://localhost', queue: q", "redis"),
    ],
)
def test_a_missing_extra_is_a_warning_with_its_command(tmp_path, monkeypatch, config, extra):
    def advice():
        report = check_project(tmp_path / "riel.yaml")
        assert not report.errors
        return [str(warning) for warning in report.warnings if "extra" in warning.message]

    (tmp_path / "riel.yaml").write_text(config)
    assert not advice()
    monkeypatch.setattr("importlib.util.find_spec", lambda name: name == "pip" or None)
    found = advice()
    assert len(found) == bool(extra)
    assert all(f"needs the `{extra}` extra" in each and "pip install" in each for each in found)
