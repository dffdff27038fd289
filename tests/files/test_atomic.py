import os

import pytest

from pcnn_desktop.core.errors import Cancelled, InputError
from pcnn_desktop.files.atomic import atomic, protect_inputs

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")


def test_a_cancelled_write_leaves_only_the_earlier_file(tmp_path):
    (tmp_path / "a").write_text("earlier")
    with pytest.raises(Cancelled), atomic(tmp_path / "a") as file:
        file.write(b"later")
        raise Cancelled
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_folder_in_the_way_is_reported(tmp_path):
    with pytest.raises(InputError, match="folder"), atomic(tmp_path):
        pass


def test_the_longest_name_can_be_written_in_a_new_folder(tmp_path):
    path = tmp_path / "new" / ("a" * 255)
    with atomic(path) as file:
        file.write(b"content")
    assert list(path.parent.iterdir()) == [path]


@posix
def test_a_link_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with atomic(link) as file:
        file.write(b"later")
    assert link.is_symlink() and real.read_bytes() == b"later" and real.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="is an input"):
        protect_inputs(link, [None, tmp_path / "absent", real])
