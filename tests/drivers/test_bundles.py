"""`downbow models fetch`, against a loopback server and folders."""

import io
import zipfile

import pytest
from media_kit import serving
from stage_kit import downbow

from downbow.drivers.landmarks import bundles
from downbow.drivers.landmarks.bundles import BUNDLES, HAND, POSE, installed
from downbow.streams.errors import DownbowError


def made_up(bundle):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for member in bundle.members:
            archive.writestr(member, b"....TFL3" + bytes(1000))
    return file.getvalue()


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Stands in for Google's in every test here. It holds the files by path, and under "asked" the requests."""
    files = {f"/{bundle.remote}": made_up(bundle) for bundle in BUNDLES} | {"asked": []}

    def answer(request):
        files["asked"].append(request.path)
        if request.path not in files:
            return request.send_error(404)
        request.send_response(200)
        request.end_headers()
        request.wfile.write(files[request.path])

    with serving(answer) as url:
        monkeypatch.setattr(bundles, "OFFICIAL", url)
        monkeypatch.setenv("no_proxy", "*")
        yield files


def test_the_bundles_are_downloaded_once_and_again_only_if_damaged(server, tmp_path):
    downbow("models", "fetch", "--to", tmp_path)
    assert "already" in downbow("models", "fetch", "--to", tmp_path)
    assert len(server["asked"]) == 2
    (tmp_path / HAND.file).write_bytes(made_up(HAND).replace(bytes(500), b"x" * 500))
    assert not installed(tmp_path)
    downbow("models", "fetch", "--to", tmp_path)
    assert installed(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "could not be downloaded .*404"),
        (b"<html>Log in to the hotel's Wi-Fi</html>", "is not MediaPipe's hand_landmarker"),
        (made_up(HAND)[:-100], "is damaged"),
        (made_up(POSE), "is not MediaPipe's hand_landmarker"),
        (bytes(3 << 20), "is over 2 MB"),
    ],
    ids=["missing", "a web page", "cut off", "the other one", "endless"],
)
def test_a_failed_download_installs_nothing(server, tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(bundles, "MAX_BYTES", 2 << 20)
    del server[f"/{HAND.remote}"]
    server |= {f"/{HAND.remote}": content} if content else {}
    with pytest.raises(DownbowError, match=message):
        downbow("models", "fetch", "--to", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_serves_with_no_network_and_under_googles_own_names(server, tmp_path):
    with pytest.raises(DownbowError, match=r"has no pose_landmarker\.task"):
        downbow("models", "fetch", "--from", tmp_path, "--to", tmp_path / "here")
    for bundle in BUNDLES:
        (tmp_path / bundle.remote.rpartition("/")[2]).write_bytes(made_up(bundle))
    downbow("models", "fetch", "--from", tmp_path, "--to", tmp_path / "here")
    assert installed(tmp_path / "here")
    assert server["asked"] == []
