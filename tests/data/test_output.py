import os

import pytest

from marginlab.data.errors import InputError
from marginlab.data.output import atomic_output, check_output


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    return path


def write(path, then=None):
    with atomic_output(path) as temporary:
        temporary.write_text("new")
        if then:
            raise then


def test_output_appears_only_at_the_end(old):
    path = old.with_name("plot.svg")
    with atomic_output(path, [old, "iris"]) as temporary:
        temporary.write_text("new")
        assert (temporary.parent, temporary.suffix) == (path.parent, ".svg")
        assert not path.exists()
    assert path.read_text() == "new"
    assert path.stat().st_mode == old.stat().st_mode
    assert set(old.parent.iterdir()) == {old, path}


@pytest.mark.parametrize(
    ("failure", "seen"),
    [(KeyboardInterrupt, KeyboardInterrupt), (OSError(28, "No space left"), InputError)],
)
def test_failure_leaves_the_old_file_alone(old, failure, seen):
    with pytest.raises(seen):
        write(old, then=failure)
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_replacing_keeps_links_and_permissions(old):
    old.chmod(0o640)
    link = old.with_name("link.csv")
    link.symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o640)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_overwritten(old, link):
    other = old.with_name("other.csv")
    link(old, other)
    for path, source in [(old, old), (other, old), (old, other)]:
        with pytest.raises(InputError, match="overwrite the input"), atomic_output(path, [source]):
            pass


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "is a folder"), ("new/", "is a folder"), ("no/plot.png", "does not exist")],
)
def test_impossible_paths_are_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(os.path.join(tmp_path, name))


def test_unwritable_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # chmod would not stop root
    with pytest.raises(InputError, match="not writable"):
        check_output(tmp_path / "plot.png")
