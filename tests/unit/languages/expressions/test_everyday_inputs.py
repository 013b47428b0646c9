"""Dates, phones, numbers, HTML and XML as they really come."""

import pytest

from riel.ports.errors import CallError
from riel.service.languages.expressions import compile_value

EVENING = "2026-03-31T17:30:00-06:00"


def value(expression, given=None, decimal=None):
    template = compile_value("{{ " + expression + " }}", timezone="America/Mexico_City")
    return template.render({"x": given, "_now": 1_775_000_000.0, "_decimal": decimal})


@pytest.mark.parametrize(
    ("given", "expression", "expected"),
    [
        (46112, "x | date", "2026-03-31"),
        (46112.729166667, "x | parse_date", EVENING),
        ("2026-03-31 23:30 UTC", "x | parse_date('%Y-%m-%d %H:%M %Z')", EVENING),
        ("2026-03-31 17:30:00", "x | parse_date('%F %T')", EVENING),
        ("2026-03-31T23:30:00.000+00:00", "x | parse_date('%FT%T.%L%:z')", EVENING),
        ("Apr  1 2026 01:30 +02:00 100%T", "x | parse_date('%b %e %Y %R %:z 100%%T')", EVENING),
        ("1/4/2026", "x | parse_date('%-d/%-m/%Y')", "2026-04-01"),
        ("Tue Mar 31 16:30 PDT 2026", "x | parse_date('%a %b %d %H:%M %Z %Y')", EVENING),
        ("2026-04-01 01:30 Europe/Madrid", "x | parse_date('%Y-%m-%d %H:%M %Z')", EVENING),
        ("Tue, 31 Mar 2026 19:30:00 EDT", "x | parse_date", EVENING),
        ("Tue, 31 Mar 2026 23:30:00 +0000 (UTC)", "x | parse_date", EVENING),
        ("Tue Mar 31 2026 19:30:00 GMT-0400 (Eastern Daylight Time)", "x | parse_date", EVENING),
        ("2026-04-01 07:30 CST", "x | parse_date('%Y-%m-%d %H:%M %Z', 'Asia/Shanghai')", "2026-04-01T07:30:00+08:00"),
        ("Tue, 31 Mar 2026 17:30:00 CST", "x | parse_date", EVENING),
        ("whatsapp:+553188881234", "x | same_phone('+55 31 98888-1234')", True),
        ("553188881234", "x | same_phone('(31) 8888-1234', 'BR')", True),
        ("553188881234", "x | same_phone('+55 31 98888-1234')", True),
        ("whatsapp:+553188881234", "x | phone", "+553188881234"),
        ("+55 31 3888-1234", "x | phone", "+553138881234"),
        ("\u2068+52 55 1234 5678\u2069", "x | phone", "+525512345678"),
        ("$1.500", "x | number", 1.5),
        (19.99, "[(x * 100) | int, (x * 100) | floor, (x * -100) | int]", [1999, 1999, -1999]),
        (1.1, "[(x * 100) | ceil, (1.005 * 100) | round]", [110, 101]),
        (1998.99999, "[x | int, 123456789012345.6 | int]", [1998, 123456789012345]),
        ("<p>2 buns</p><p>3 pies<br>1 tart</p>", "x | striptags", "2 buns 3 pies 1 tart"),
        ("<style>p {}</style><!-- a > b --><TD>1</TD><td>b<b>u</b>n</td>", "x | striptags", "1 bun"),
        ("\n<?xml version='1.0' encoding='latin1'?><a><b>piña &amp; té</b></a>", "(x | from_xml).a.b", "piña & té"),
        ("<a n='1'><b>x</b><b/></a>", "x | from_xml", {"a": {"@n": "1", "b": ["x", None]}}),
        ("<a><b>x</b></a>", "x | from_xml(['b'])", {"a": {"b": ["x"]}}),
    ],
)
def test_an_everyday_input_gives_the_right_value(given, expression, expected):
    assert value(expression, given) == expected


@pytest.mark.parametrize(
    ("given", "expression", "cause"),
    [
        ("46112", "x | date", "serial number"),
        ("2026-03-31 23:30 IST", "x | parse_date('%Y-%m-%d %H:%M %Z')", "no single time zone"),
        ("<a><b></a>", "x | from_xml", "line 1, column 8"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "x | from_xml", "entities"),
        ('<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>', "x | from_xml", "attributes"),
        ("<a>" * 5000 + "</a>" * 5000, "x | from_xml", "100 levels"),
    ],
    ids=lambda each: each[:24],
)
def test_an_input_that_is_unclear_or_harmful_is_refused(given, expression, cause):
    with pytest.raises(CallError, match=cause):
        value(expression, given)


def test_the_projects_decimal_mark_settles_only_what_is_ambiguous():
    texts = ["$1.500", "1,500", "19.99", "0.500", "1,234.50"]
    assert value("x | map('number') | list", texts, decimal=",") == [1500, 1.5, 19.99, 0.5, 1234.5]
    assert value("[x | int, x | number('.'), x | format_number]", "1.500", decimal=",") == [1500, 1.5, "1.500,00"]
    assert value("x | number", "1,500", decimal=".") == 1500
