"""A mistake in a manifest is exit 2 with its file, place and fix, and the JSON Schema agrees with the tool."""

import json
import re

import jsonschema
import pytest

from project import ROOT, SAMPLES, kernel

SCHEMA = json.loads((ROOT / "share/gpukern.schema.json").read_text())


def manifest(fields):
    """The first kernel is sound, and must not be compiled. `fields` are the second's, on line 3."""
    return ('{"kernels": [\n{"name": "sound", "sources": ["sound.cu"]},\n{"name": "k", "sources": ["k.cu"], '
            + fields + "}]}")


def refusal(project, text):
    project.write("sound.cu", kernel())
    project.write("k.cu", kernel("$W$"))
    project.write("gpukern.json", text)
    message = project.error("warm")
    assert "gpukern.json" in message and "fix: " in message
    assert project.json("cache", "stats")["entries"] == 0
    return message


# The schema must refuse these too.
WRONG_SHAPES = [
    ('"parms": {"W": 1}', "did you mean"),
    ('"params": {"W": {"vaules": [1]}}', "did you mean"),
    ('"params": {"W": 1}, "budget": {"regs": 1}', "regs"),
    ('"params": {"W": 1}, "budget": {"registers": -1}', "registers"),
    ('"params": {"W": 1}, "options": [1]', "a string"),
    ('"params": {"W": 1}, "opt": "fast"', "aggressive"),
    ('"params": {"W": 1}, "per_arch": {"80": {"name": "x"}}', "name"),
    ('"params": [1]', "an object"),
    ('"params": {"W": []}', "empty"),
    ('"params": {"W": null}', "not a value"),
    ('"params": {"$W$": 1}', "identifier"),
    ('"params": {"W": {"type": "integer"}}', "unknown type"),
    ('"params": {"W": {"values": [1], "expr": "1"}}', "exclude"),
    ('"rows": [{"W": [[1], []]}]', "empty"),
]

WRONG_MEANINGS = [
    ('"params": {"W": 1,}', "JSON"),
    ('"params": {"W": 1, "W": 2}', "repeated"),
    ('"params": {"W": {"type": "int", "default": 1.5}}', "not of type int"),
    ('"params": {"W": {"type": "dtype", "default": "3x"}}', "not of type dtype"),
    ('"params": {"W": {"values": [4, 32], "range": [1, 16]}}', "W = 32 is outside"),
    ('"params": {"W": {"default": 3, "one_of": [1, 2]}}', "not one of 1, 2"),
    ('"params": {"W": {"expr": "6", "multiple_of": 4}}', "not a multiple of 4"),
    ('"params": {"W": {"expr": "A"}, "A": {"expr": "W"}}', "cycle: W -> A -> W"),
    ('"params": {"W": {"expr": "1 / A"}, "A": [1, 0]}', "division by zero"),
    ('"params": {"W": {"expr": "4611686018427387904 * 2"}}', "overflow"),
    ('"params": {"W": 18446744073709551616}', "overflow"),
    ('"params": {"W": {"expr": "WIDHT"}, "WIDTH": {"expr": "WIDTH"}}', "did you mean WIDTH?"),
    ('"params": {"W": {"expr": "1 +"}}', "1 +"),
    ('"params": {"W": 1, "SPARE": 2}', "SPARE is unused"),
    ('"params": {"W": 1}, "where": ["W > 1"]', "leaves no variant"),
    ('"params": {"W": 1}, "headers": {"h": "absent.h"}', "absent.h"),
    ('"params": {"W": 1}, "options": ["--nonsense"]', "--nonsense"),
    ('"params": {"W": 1}, "arch": "volta"', "volta"),
    ('"params": {"W": 1}}, {"name": "k", "sources": ["sound.cu"]', "repeated"),
    ('"params": {"W": ' + "[" * 70 + "1" + "]" * 70 + "}", "64"),
    ('"params": {"W": {"expr": "' + "(" * 70 + "1" + ")" * 70 + '"}}', "64"),
]


@pytest.mark.parametrize("fields, phrase", WRONG_SHAPES + WRONG_MEANINGS, ids=lambda text: text[:60])
def test_a_mistake_names_its_place(project, fields, phrase):
    message = refusal(project, manifest(fields))
    assert "gpukern.json:3" in message
    assert phrase in message


def test_too_large_a_manifest(project):
    assert "16 MiB" in refusal(project, manifest('"params": {"W": 1}') + " " * 2**24)


@pytest.mark.parametrize("fields", [fields for fields, _ in WRONG_SHAPES])
def test_the_schema_refuses_what_has_the_wrong_shape(fields):
    jsonschema.validate(json.loads(manifest('"params": {"W": 1}')), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(manifest(fields)), SCHEMA)


@pytest.mark.parametrize("path", [*SAMPLES.glob("*.json"), *ROOT.glob("kernels/*/gpukern.json")], ids=str)
def test_the_schema_accepts_our_manifests(path):
    jsonschema.validate(json.loads(re.sub(r"^\s*//.*$", "", path.read_text(), flags=re.MULTILINE)), SCHEMA)


def test_a_comma_in_a_define_or_a_folder_is_no_mistake(project):
    project.write("a,b/pair.h", "template <class A, class B> constexpr int size = sizeof(A) * 1000 + sizeof(B);")
    project.write("k.cu", kernel("size<WIDE> + size<NARROW> * 10000", "#include <pair.h>"))
    project.write("m.json", {"defaults": {"defines": ["NARROW=char,short"]}, "kernels": [
        {"name": "k", "sources": "k.cu", "defines": {"WIDE": "double,float"}, "include": "a,b"}]})
    assert "10028004" in project.ptx("m.json")


def test_a_quoted_number_in_an_expression(project):
    assert '"4" is a string because of its quotes' in refusal(project, manifest('"params": {"W": "4"}, "where": "W>1"'))


DEFINITIONS = SCHEMA["definitions"]
RECIPE = set(DEFINITIONS["recipe"]["properties"])
WITH_ARCHS = RECIPE | set(DEFINITIONS["architectures"]["properties"])
UNKNOWN = '{"zzzzzzzzzzzzzzzz": 1}'


@pytest.mark.parametrize("text, described", [
    (UNKNOWN, set(SCHEMA["properties"])),
    ('{"defaults": %s}' % UNKNOWN, WITH_ARCHS),
    ('{"kernels": [%s]}' % UNKNOWN, WITH_ARCHS | set(DEFINITIONS["kernel"]["properties"])),
    (manifest('"per_arch": {"80": %s}' % UNKNOWN), RECIPE),
    (manifest('"per_arch": {"80": %s}' % UNKNOWN), set(DEFINITIONS["recipe_field"]["enum"])),
    (manifest('"params": {"W": %s}' % UNKNOWN), set(DEFINITIONS["parameter"]["properties"])),
    (manifest('"budget": %s' % UNKNOWN), set(DEFINITIONS["recipe"]["properties"]["budget"]["properties"])),
], ids=["top", "defaults", "kernel", "per_arch", "field names", "parameter", "budget"])
def test_the_schema_has_exactly_the_fields_that_the_tool_lists(project, text, described):
    listed = refusal(project, text).rstrip().split("the fields here are ")[1]
    assert set(listed.split(", ")) == described
