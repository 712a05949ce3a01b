"""`gpukern bench` on the built-in reductions, against Python's exact arithmetic."""

import csv
import math
import random
import statistics
import struct
from xml.etree import ElementTree

import pytest

from npy import npy


def stats_of(project, content, *words, name="data.npy"):
    project.write(name, content)
    result = project.result("bench", "--input", name, "--op", "stats", *words)
    assert result["verified"] is True
    return result["value"]


def test_a_bare_bench_prints_a_table(project, gpu):
    text = project.run("bench").stdout
    assert gpu["name"] in text
    rows = [line.split() for line in text.splitlines() if " right " in line]
    assert [row[0] for row in rows if row[1:3] == ["f32", "4M"]] == ["sum", "min", "max"]


def test_the_devices_are_listed(project, gpu):
    assert f"GPU 0: {gpu['name']}, {gpu['arch']}" in project.run("inspect", "--devices").stdout
    assert "choose from 0" in project.error("bench", "--device", "99", code=3)


def test_every_operation_on_every_type(project, gpu):
    report = project.json("bench", "--op", "all", "--type", "all", "--size", "0,5000001", "--offset", "1")
    assert report["device"] == gpu
    assert len(report["results"]) == 10 * 6 * 2
    for result in report["results"]:
        assert result["verified"] is True and result["time_us"] > 0
        if result["size"] == 0 and result["op"] != "stats":
            assert result["value"] == (0 if result["op"] in ("sum", "count") else None)
        if result["op"] == "sum" and result["size"] > 0:
            size = result["size"] * int(result["type"][-2:]) // 8
            assert result["gb_per_s"] == pytest.approx(size / result["time_us"] / 1e3, rel=1e-4)
            assert result["share_of_peak"] == pytest.approx(result["gb_per_s"] / gpu["peak_gb_per_s"], rel=1e-4)


@pytest.mark.parametrize("descr", ["<f2", ">f4", "<f8", "<i4", "<i8"])
def test_the_statistics_of_a_file(project, descr):
    chance = random.Random(descr)
    values = [chance.randrange(-2000, 2000) for _ in range(50_000)]
    found = stats_of(project, npy(values, descr, shape=(250, 200), version=2), "--ddof", "1")
    assert found == {
        "sum": sum(values), "min": min(values), "max": max(values), "count": len(values),
        "argmin": values.index(min(values)), "argmax": values.index(max(values)),
        "mean": pytest.approx(statistics.fmean(values), rel=1e-14),
        "var": pytest.approx(statistics.variance(values), rel=1e-13),
        "std": pytest.approx(statistics.stdev(values), rel=1e-13)}


def test_values_that_json_cannot_hold_as_doubles(project):
    assert stats_of(project, npy([2**62, 1], "<i8"))["sum"] == 2**62 + 1
    found = stats_of(project, npy([math.nan, -math.inf, 2]))
    assert (found["sum"], found["min"], found["max"], found["count"]) == ("nan", "-inf", 2, 2)


def test_a_raw_file(project):
    one_and_minus_two = struct.pack("<2H", 0x3f80, 0xc000)
    assert stats_of(project, one_and_minus_two, "--type", "bf16", name="data.bin")["sum"] == -1
    assert project.run("bench", "--input", "data.bin", "--type", "bf16", "--op", "mean").stdout.endswith(" -0.5\n")


def test_an_overflow_is_a_wrong_answer(project):
    project.write("spread.npy", npy([1e200, -1e200] * 50, "<f8"))
    done = project.run("bench", "--input", "spread.npy", "--op", "max,std", code=1)
    assert [row.split()[-2] for row in done.stdout.splitlines()[-2:]] == ["right", "WRONG"]
    assert "std f64 at size 100: wrong answer: double precision overflowed" in done.stderr
    project.write("huge.npy", npy([1e308, 1e308, -math.inf] * 9000, "<f8"))
    result = project.result("bench", "--input", "huge.npy", "--op", "sum", code=None)
    assert (result["value"], result["verified"]) in [("nan", False), ("-inf", True)]


def test_where_launches_block_there_is_an_answer_but_no_time(project):
    words = ["bench", "--op", "sum", "--size", "1K"]
    project.write("old.json", project.json(*words))
    project.env["CUDA_LAUNCH_BLOCKING"] = "1"
    result = project.result(*words)
    assert (result["verified"], result["time_us"], result["launch_latency_hidden"]) == (True, None, False)
    assert "need times" in project.error(*words, "--compare", "old.json", code=3)


def test_a_size_that_does_not_fit_fails_alone(project):
    huge, small = project.json("bench", "--op", "sum", "--size", "1024G,1K", code=3)["results"]
    assert "free" in huge["error"] and small["verified"]


def test_csv_and_plot(project):
    text = project.run("bench", "--op", "sum,max", "--size", "1K,1M", "--l2", "warm", "--csv", "--plot", "a.svg").stdout
    assert [(row["op"], row["size"], row["verified"]) for row in csv.DictReader(text.splitlines())] == [
        (op, size, "true") for op in ("sum", "max") for size in ("1024", "1048576")]
    svg = ElementTree.parse(project / "a.svg").getroot()
    assert len(svg.findall("{*}polyline")) == 2
    assert any(label.text.startswith("peak") for label in svg.findall("{*}text"))


def test_compare(project):
    words = ("bench", "--op", "sum", "--size", "1M")
    old = project.json(*words)
    time = old["results"][0]["time_us"]
    for factor, verdict, code in [(100, "faster", 0), (0.01, "slower", 1)]:
        old["results"][0]["time_us"] = time * factor
        project.write("old.json", old)
        assert project.result(*words, "--compare", "old.json", code=code)["verdict"] == verdict
    old["results"] = [{**old["results"][0], "size": size, "time_us": time * 100} for size in (1 << 20, 5, 6)]
    project.write("old.json", old)
    done = project.run("bench", "--op", "sum", "--size", "1M,1K", "--compare", "old.json")
    assert "1 of 2 new times and 2 of 3 old ones have no pair" in done.stderr
    assert "has no time for any" in project.error("bench", "--op", "sum", "--size", "2M", "--compare", "old.json")
