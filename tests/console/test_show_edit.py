import tomllib

import pytest

from downbow.console.show_edit import set_key
from downbow.daemon.config.show import load_show
from downbow.streams.errors import DownbowError

REGION = {"left": 0.1, "top": 0.0, "right": 0.6, "bottom": 0.9}
LAYOUTS = [
    '[parts.piano]  # Clara\ncamera = { driver = "opencv" }\n\n# The desk\n[outputs.a]\nport = 9\n',
    '[parts.piano]\ncamera = {driver="opencv", region={left=0.5}} # Clara\nmodel = "old"',
    '[parts.piano]\n[outputs.a]\nport = 9\n[parts.piano.camera] # Clara\ndriver = "opencv"\n',
    '[parts.piano.camera] # Clara\ndriver = "opencv"\n[parts.piano.camera.region]\nleft = 0.5\n',
    '[parts.piano]\ncamera.driver = "opencv" # Clara\n',
    '[parts]\npiano = { camera = { driver = "opencv" } } # Clara\n',
    '\ufeff[parts.piano]\r\ncamera = { driver = "opencv" } # Clara\r\n',
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_key_is_set_however_the_file_is_laid_out_and_the_rest_stays(tmp_path, text):
    real, link = tmp_path / "real.toml", tmp_path / "show.toml"
    real.write_bytes(text.encode())
    real.chmod(0o600)
    link.symlink_to(real)
    set_key(link, ["parts", "piano", "camera", "region"], REGION)
    set_key(link, ["parts", "piano", "model"], 'models/a "b"')
    part, after = load_show(link).parts["piano"], real.read_bytes().decode()
    assert (part.camera.region.model_dump(), part.model) == (REGION, tmp_path / 'models/a "b"')
    assert "# Clara" in after and real.stat().st_mode & 0o777 == 0o600 and link.is_symlink()
    assert after.startswith("\ufeff") == text.startswith("\ufeff") == (after.count("\r\n") == after.count("\n"))
    set_key(link, ["parts", "piano", "model"], None)
    assert load_show(link).parts["piano"] == part.model_copy(update={"model": None})
    assert tomllib.loads(after.lstrip("\ufeff")).get("outputs") == tomllib.loads(text.lstrip("\ufeff")).get("outputs")


@pytest.mark.parametrize("text", ["[parts.piano\n", '[parts.renamed]\ncamera = { driver = "opencv" }\n'])
def test_a_file_that_was_edited_meanwhile_is_left_alone(tmp_path, text):
    (path := tmp_path / "show.toml").write_text(text)
    with pytest.raises(DownbowError, match=r"show\.toml"):
        set_key(path, ["parts", "piano", "model"], "models/a")
    assert path.read_text() == text


def test_a_write_protected_file_is_left_alone(tmp_path):
    (path := tmp_path / "show.toml").write_text(LAYOUTS[0])
    path.chmod(0o444)
    with pytest.raises(DownbowError, match="write-protected"):
        set_key(path, ["parts", "piano", "model"], "models/a")
    assert path.read_text() == LAYOUTS[0]
