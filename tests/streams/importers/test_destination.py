import shutil
from dataclasses import replace

import pytest
from import_kit import imported, listed, rows_of, write_plain
from stage_kit import downbow

from downbow.streams.session import open_session, read_takes, write_take
from downbow.streams.session.corrections import Corrections, write_corrections
from downbow.streams.takes import Label


def day(root, name, performer, scale=1.0, label="legato"):
    write_plain(root / name / "take1.csv", 3, scale)
    return listed(root / name, f"performer,label,imu\n{performer},{label},take1.csv\n")


def performers(sessions):
    return {name: session.header.parts["violin"].performer for name, session in sessions.items()}


@pytest.mark.parametrize(("performer", "scale"), [("bo", 1.1), ("ada", 1.1), ("bo", 1.0), ("ada", 1.0)])
def test_tuesday_does_not_replace_monday_however_often_either_is_imported(tmp_path, performer, scale):
    monday, tuesday, out = day(tmp_path, "mon", "ada"), day(tmp_path, "tue", performer, scale), tmp_path / "out"
    imported(monday, out)
    assert "tue-take1.mcap: from" in downbow("import", tuesday, "-o", out)
    for listing in (tuesday, monday):
        sessions = imported(listing, out)
        assert performers(sessions) == {"take1": "ada", "tue-take1": performer}
        assert [rows_of(sessions[name])[0, 3] for name in ("take1", "tue-take1")] == [1.0, scale]


def test_one_list_may_name_files_of_one_name(tmp_path):
    day(tmp_path, "mon", "ada"), day(tmp_path, "tue", "bo", 1.1)
    for rows in ("ada,mon/take1.csv\nbo,tue/take1.csv", "bo,tue/take1.csv\nada,mon/take1.csv"):
        sessions = imported(listed(tmp_path, f"performer,imu\n{rows}"), tmp_path / "out")
        assert performers(sessions) == {"take1": "ada", "tue-take1": "bo"}


def test_a_mended_list_or_a_moved_folder_replaces_its_own_session(tmp_path):
    imported(day(tmp_path, "mon", "ada"), tmp_path / "out")
    imported(day(tmp_path, "mon", "bo", label="tremolo"), tmp_path / "out")
    shutil.move(tmp_path / "mon", tmp_path / "monday")
    sessions = imported(tmp_path / "monday" / "takes.csv", tmp_path / "out")
    assert (performers(sessions), sessions["take1"].labels["violin"][0].name) == ({"take1": "bo"}, "tremolo")


def test_a_card_that_is_used_again_loses_nothing(tmp_path):
    out = tmp_path / "out"
    imported(day(tmp_path, "card", "ada"), out)
    imported(day(tmp_path, "card", "bo", 1.1), out)
    sessions = imported(day(tmp_path, "card", "ada", 1.2), out)
    assert performers(sessions) == {"take1": "ada", "card-take1": "bo"}
    assert rows_of(sessions["take1"])[0, 3] == 1.2
    assert rows_of(open_session(out / "replaced" / "take1-1.mcap"))[0, 3] == 1.0


@pytest.mark.parametrize("way", ["label", "rehearsal"])
def test_importing_again_keeps_corrections_and_adds_the_new_rows(tmp_path, way):
    out = tmp_path / "out"
    session = imported(day(tmp_path, "mon", "ada"), out)["take1"]
    if way == "label":
        downbow("sessions", "label", session.path, "tremolo", "--performer", "cy")
    else:
        corrections = Corrections({"violin": [Label(0, 1, "tremolo")]}, [], session.duration_s)
        write_corrections(session.path, session.header, session.duration_s, corrections)
    write_plain(tmp_path / "mon" / "take2.csv", 3, 1.1)
    listing = listed(tmp_path / "mon", "performer,label,imu\nada,legato,take1.csv\nada,legato,take2.csv\n")
    assert "take1.mcap: left as it is" in downbow("import", listing, "-o", out)
    names = {name: each.labels["violin"][0].name for name, each in imported(listing, out).items()}
    assert names == {"take1": "tremolo", "take2": "legato"}


def test_a_session_that_names_no_file_is_known_by_its_samples(tmp_path):
    path = imported(day(tmp_path, "mon", "ada"), tmp_path / "first")["take1"].path
    write_take(tmp_path / "out" / "take1.mcap", replace(read_takes(path)[0], performer="cy"))
    assert performers(imported(day(tmp_path, "tue", "cy", 1.1), tmp_path / "out")) == {"take1": "cy", "tue-take1": "cy"}
    assert performers(imported(day(tmp_path, "mon", "ada"), tmp_path / "out")) == {"take1": "ada", "tue-take1": "cy"}


def test_a_truncated_import_is_replaced_and_a_file_that_cannot_be_read_is_not(tmp_path):
    listing, out = day(tmp_path, "mon", "ada"), tmp_path / "out"
    path = imported(listing, out)["take1"].path
    for broken in (path.read_bytes()[:-100], path.read_bytes()[:3000], b""):
        path.write_bytes(broken)
        assert {name: len(rows_of(each)) for name, each in imported(listing, out).items()} == {"take1": 150}
    path.write_bytes(b"from another program")
    downbow("import", listing, "-o", out)
    assert path.read_bytes() == b"from another program" and (out / "mon-take1.mcap").exists()
