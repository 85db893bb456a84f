# ruff: noqa: E501
import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from import_kit import case, imported, listed, write_plain
from stage_kit import downbow

from downbow.streams.errors import DownbowError
from downbow.streams.importers.label_formats import audacity_line
from downbow.streams.importers.labels import read_label_track
from downbow.streams.session.codec import Marker
from downbow.streams.takes import Label, label_name

BOTH = [Label(0.5, 2.5, "detache"), Label(62.5, 64, "slow, soft")]
OPENING = [Marker(0.25, "Opening")]


def read(folder, text):
    (folder / "l.txt").write_text(text, encoding="utf-8")
    return read_label_track(folder / "l.txt")


@pytest.mark.parametrize(
    ("text", "labels", "markers"),
    [
        ('#,Name,Start,End,Length,Color\nM1,Opening,0.250,,,\nR1,detache,0.5,2.5,2,\nR2,"slow, soft",62.5,64,1.5,FF', BOTH, OPENING),
        ("#\tName\tStart\tLength\nM1\tOpening\t0:00.250\nR1\tdetache\t0:00.500\t0:02.000\nR2\tslow, soft\t0:01:02.500\t0:01.5", BOTH, OPENING),
        ("R1;detache;0:00,500;0:02,500\nR2;slow, soft;1:02,500;1:04,000\nM1;Opening;0,25", BOTH, OPENING),
        ('0.500000000,1,2.000000000,detache\n62.500000000,100,1.500000000,"slow, soft"', BOTH, []),
        ("0.500000000\t1\t2.000000000\tdetache\n62.500000000\t100\t1.500000000\tslow, soft", BOTH, []),
        ("0.500000000 1 2.000000000 detache\n62.500000000 100 1.500000000 slow, soft", BOTH, []),
        ('TIME,VALUE,DURATION,LABEL\n0.5,1,2,detache\n62.5,100,1.5,"slow, soft"', BOTH, []),
        ("0,5;1;2;detache\n62,5;1;1,5;slow, soft", BOTH, []),
        ("0.500000000,440,2.000000000,0.8,detache\n62.500000000,440,1.500000000,0.8,slow, soft", BOTH, []),
        ("0.500000000,2.500000000,100,900,detache\n62.500000000,64.000000000,100,900,slow, soft", BOTH, []),
        ("0.250000000,Opening", [], OPENING),
        ("0.250000000\t3\tOpening", [], OPENING),
        ("TIME,LABEL\n0.25,Opening", [], OPENING),
        ("0.250000000,1.1\n0.750000000,1.2", [], [Marker(0.25, "1.1"), Marker(0.75, "1.2")]),
        ('<?xml version="1.0"?>\n<!DOCTYPE sonic-visualiser>\n<sv><data><model sampleRate="48000"/><dataset>'
         '<point frame="24000" value="1" duration="96000" label="detache"/><point frame="12000" label="Opening"/>'
         "</dataset></data></sv>", BOTH[:1], OPENING),
        ("1st rehearsal,,,\n,,,\nTIME,VALUE,DURATION,LABEL\n0.5,1,2,detache", BOTH[:1], []),
        ("Rehearsal,,,\n0.500000000,1,2.000000000,detache", BOTH[:1], []),
        ("0 1 2 octaves", [Label(0, 1, "2 octaves")], []),
        ("0.000000\t1.000000\t2", [Label(0, 1, "2")], []),
        ("Time,Until,Label\n0.5,2.5,detache", BOTH[:1], []),
        ('0\t1\t"Spring" theme\n1\t2\t"air"\n2\t3\t"say ""ah"""', [Label(0, 1, '"Spring" theme'), Label(1, 2, '"air"'), Label(2, 3, 'say "ah"')], []),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)  # fmt: skip
def test_each_form_of_export_gives_its_regions_and_markers(tmp_path, text, labels, markers):
    assert read(tmp_path, text) == (labels, markers)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#,Name,Start,End,Length\nR1,a,1.1.00,5.1.00,4.0.00", "line 2: '1.1.00' is in measures and beats"),
        ("#,Name,Start,End,Length\nM1,a,00:00:05:15,,", "frames of timecode"),
        ("#,Name,Start\nR1,a,0.5", "the region has no end"),
        ("FRAME,VALUE,DURATION,LABEL\n24000,1,96000,a", "'FRAME' is not in seconds"),
        ("0.5\t1\t7\tdetache", "Add a header"),
        ("0,5,1,5,legato", "Add a header"),
        ("0\t1\ta\n2\tb", "line 2: .* is not a label"),
        ("0.500000000,1,2.000000000,", "line 1: the label has no name"),
        ("<sv><point", "not a layer"),
    ],
)
def test_times_that_cannot_be_read_for_sure_are_refused(tmp_path, text, message):
    with pytest.raises(DownbowError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "listing", "labels", "markers"),
    [
        ("reaper-regions", "takes.csv", [(0.5, 4, "detache"), (4, 7.5, "legato")], OPENING),
        ("sonic-visualiser-regions", "takes-tab.csv", [(0.5, 7.5, "detache")], []),
        ("sonic-visualiser-regions", "takes-usual.csv", [(0.5, 2.5, "detache"), (2.5, 4.5, "legato")], []),
        (
            "sonic-visualiser-regions",
            "takes.csv",
            [(0.5, 2.5, "detache"), (2.5, 4.5, "legato"), (4.5, 7.5, "tremolo")],
            [],
        ),
    ],
)
def test_the_shared_files(tmp_path, name, listing, labels, markers):
    session = imported(case(name) / listing, tmp_path)["arm"]
    assert (session.labels["violin"], session.markers) == ([Label(*each) for each in labels], markers)


@given(st.text("\"'=+-@ ,;1a\\#", min_size=1, max_size=8).map(label_name).filter(bool))
def test_any_name_comes_back_as_it_was_and_is_never_a_formula(tmp_path_factory, name):
    line = audacity_line(0, 1, name)
    assert read(tmp_path_factory.getbasetemp(), line) == ([Label(0, 1, name)], [])
    assert not next(csv.reader([line], delimiter="\t"))[2].startswith(tuple("=+-@"))


def test_names_survive_an_export(tmp_path):
    write_plain(tmp_path / "a.csv")
    (tmp_path / "l.txt").write_text('0\t1\t"air"\n1\t2\t=1+1\n2\t3\t12" bow\n4\t4\t-cough\n')
    first = imported(listed(tmp_path, "performer,labels,imu\n@ada,l.txt,a.csv\n"), tmp_path / "first")["a"]
    downbow("sessions", "export", first.path, "-o", tmp_path / "plain")
    again = imported(tmp_path / "plain" / "takes.csv", tmp_path / "again")["a"]
    assert [label.name for label in again.labels["violin"]] == ['"air"', "=1+1", '12" bow']
    assert (again.markers, again.header.parts["violin"].performer) == ([Marker(4, "-cough")], "@ada")
