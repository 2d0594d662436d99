from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from conceptset.errors import InputError
from conceptset.settings import RefreshSettings, Settings
from tests.support import as_nobody


@pytest.fixture
def configure(tmp_path, monkeypatch):
    def write(text):
        (tmp_path / "conceptset.toml").write_text(text)
        monkeypatch.setenv("CONCEPTSET_CONFIG", str(tmp_path / "conceptset.toml"))

    return write


def test_a_flag_beats_the_environment_which_beats_the_file(configure, monkeypatch):
    configure('store = "s"\n[refresh]\ncdm = "c"\nseed = 1\nkeep = 5\nthreshold = 20\n[serve]\nx=1')
    monkeypatch.setenv("CONCEPTSET_SEED", "2")
    monkeypatch.setenv("CONCEPTSET_KEEP", "6")
    settings = RefreshSettings.load(seed=3, keep=None)
    assert (settings.seed, settings.keep, settings.threshold) == (3, 6, 20)
    assert str(settings.store) == str(Settings.load().store) == "s"


def test_a_secret_comes_from_its_file_and_is_never_shown(tmp_path, monkeypatch):
    (tmp_path / "conceptset_cdm_password").write_text("hunter2\n")
    monkeypatch.setenv("CONCEPTSET_SECRETS_DIR", str(tmp_path))
    settings = RefreshSettings.load(cdm="postgresql://me:hunter2@db/cdm")
    assert settings.cdm_password.get_secret_value() == "hunter2"
    assert "hunter2" not in f"{settings!r} {settings.without_secrets()}"


@pytest.mark.parametrize("closed", [".", "conceptset_cdm_password"])
def test_a_secret_that_is_roots_alone_is_named(monkeypatch, closed):
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "conceptset_cdm_password").write_text("hunter2")
        Path(folder, closed).chmod(0o700)
        monkeypatch.setenv("CONCEPTSET_SECRETS_DIR", folder)
        with as_nobody(), pytest.raises(InputError, match=f"{Path(folder, closed)}.* read"):
            RefreshSettings.load(cdm="c")


def test_a_secret_that_is_not_utf_8_is_named(tmp_path, monkeypatch):
    (tmp_path / "conceptset_cdm_password").write_text("hunter2", "utf-16")
    monkeypatch.setenv("CONCEPTSET_SECRETS_DIR", str(tmp_path))
    with pytest.raises(InputError, match="cdm_password"):
        RefreshSettings.load(cdm="c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cdm is missing: give --cdm or set CONCEPTSET_CDM"),
        ('[refresh]\ncdm = "c"\ntreshold = 5', "no setting treshold"),
        ('[refresh]\ncdm = "c"\nthreshold = 1', "threshold is wrong"),
        ('[refresh]\ncdm = ["hunter2"]', "cdm is wrong"),
        ('[refresh]\ncdm = "c"\nlibrary = "absent"', "library is wrong: 'absent' is absent"),
        ('[refresh]\ncdm = "c"\nlibrary = "https:/me:hunter2@atlas"', "that location is absent"),
        ('[refresh]\ncdm = "c"\nnetwork_counts = "absent"', "network_counts is wrong"),
        ("cdm = hunter2", "cannot be read as TOML.*line 1"),
    ],
)
def test_a_mistake_is_named_without_its_value(configure, text, message):
    configure(text)
    with pytest.raises(InputError, match=message) as raised:
        RefreshSettings.load().check_paths()
    assert "hunter2" not in str(raised.value)
