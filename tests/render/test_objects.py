"""Objects in a picture."""

from dataclasses import replace

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop.core.view import View
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.render.compose import compose
from pcnn_desktop.render.content import Look, PictureContent
from pcnn_desktop.render.grid import Grid
from pcnn_desktop.render.objects import write_legend

CENTRES = (30, 30), (30, 70), (30, 110)


@pytest.fixture(scope="module")
def content():
    """Three discs, of which a filter leaves out the last and a group has the second."""
    rows, columns = np.mgrid[:60, :140]
    inside = np.any([np.hypot(rows - row, columns - column) < 12 for row, column in CENTRES], axis=0)
    asked = {"filters": "Centroid x < 100", "groups": "Right: Centroid x > 50"}
    result = pcnn.segment(np.uint8(20 + 100 * inside), method="otsu", split_touching=False, **asked)
    return PictureContent(Project(), ProjectImage(result.image), result=result, look=Look(contrast=(0, 255)))


def drawn(content, zoom=1, **look):
    return compose(
        replace(content, look=replace(content.look, **look)), Grid.over(View(0, 0, 60, 140), 140 * zoom)
    )


def test_class_group_and_filter_each_have_a_colour_and_a_count(content):
    picture = drawn(content)
    first, second, left_out = (tuple(picture.rgb[centre]) for centre in CENTRES)
    assert len({first, second, left_out}) == 3 and len(set(left_out)) == 1 and (picture.rgb[5, 5] == 20).all()
    assert [words.partition(": ")[2] for words, _ in picture.legend] == ["2 objects", "1 (50%)", "1"]


def test_zoomed_in_the_counted_objects_get_numbers(content):
    for zoom, expected in ((1, [False] * 3), (4, [True, True, False])):
        text = (drawn(content, zoom).rgb != drawn(content, zoom, numbers_from=np.inf).rgb).any(axis=2)
        assert [
            text[:, (column - 12) * zoom : (column + 12) * zoom].any() for _, column in CENTRES
        ] == expected


def test_large_objects_get_larger_numbers(content):
    small, large = (
        (drawn(content, zoom).rgb != drawn(content, zoom, numbers_from=np.inf).rgb).any(axis=(1, 2)).sum()
        for zoom in (4, 6)
    )
    assert large > 1.7 * small


def test_a_legend_is_written_only_where_it_leaves_most_of_the_picture(content):
    for side, written in ((40, False), (300, True)):
        write_legend(rgb := np.full((side, side, 3), 99, np.uint8), drawn(content).legend)
        assert (rgb != 99).any() == written and (rgb[: 2 * side // 3] == 99).all()
