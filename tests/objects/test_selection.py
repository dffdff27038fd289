import numpy as np
import pytest

from pcnn_desktop.core.errors import InputError
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.objects.cleanup import with_defaults
from pcnn_desktop.objects.components import find_components
from pcnn_desktop.objects.conditions import FILTERS, GROUPS, Condition
from pcnn_desktop.objects.measure import object_columns
from pcnn_desktop.objects.selection import select, summary_columns


def selected(**settings):
    """Squares of side 3 (at the edge), 4, 5 and 6, whose brightness is ten times that, on a ground of 7."""
    labels, pixels = np.ones((20, 50), np.uint8), np.full((20, 50, 1), 7.0)
    for side, left in (3, 0), (4, 10), (5, 20), (6, 27):
        labels[5 : 5 + side, left : left + side], pixels[5 : 5 + side, left : left + side] = 2, 10 * side
    found, settings = find_components(labels, background=1), with_defaults(settings)
    columns = object_columns(found, labels, pixels, None, ["GFP"], (), settings["ring_width"])
    return select(found, columns, settings), settings


def test_filters_drop_objects_from_the_ids_and_the_table_alike():
    selection, _ = selected(exclude_edge=True, filters=["area < 36"])
    assert selection.kept.tolist() == [False, True, True, False]
    assert selection.columns["Object"].tolist() == [1, 2]
    assert (
        np.bincount(selection.objects.ids.ravel())[1:].tolist()
        == selection.columns["Area"].tolist()
        == [16, 25]
    )


def test_groups_are_columns_and_are_counted_by_class():
    selection, settings = selected(groups={"Bright": "Mean (GFP) > 35", "Middle": "Area > 9; Area ≤ 25"})
    assert selection.columns["Middle"].tolist() == ["no", "yes", "yes", "no"]
    summary = {
        name: values.tolist() for name, values in summary_columns(selection.columns, [1, 2], settings).items()
    }
    assert summary["Objects (Bright)"] == [0, 3] and np.isnan(summary["Bright (%)"][0])
    assert [summary[name][1] for name in ("Bright (%)", "Mean area", "Mean intensity (GFP)")] == [
        75,
        21.5,
        45,
    ]


def test_a_ring_holds_no_object_and_is_shared_with_no_neighbour():
    columns = selected(ring_width=1)[0].columns
    assert columns["Ring pixels"].tolist() == [9, 16, 20, 24]
    wide = selected(ring_width=100)[0].columns
    assert wide["Ring pixels"].sum() == 1000 - 86
    assert wide["Ring mean (GFP)"].tolist() == [7] * 4 and wide["Ring sum (GFP)"].sum() == 7 * 914


@pytest.mark.parametrize(
    ("text", "size", "threshold"),
    [
        ("Area > 50 um2", PixelSize(500, 500, "nm"), 5e7),
        ("volume > 2e3nm^3", PixelSize(1, 1, "µm", 1), 2e-6),
        ("Perimeter > 0,5 mm", PixelSize(1, 1, "µm"), 500),
        ("Area > 50 px", PixelSize(0.5, 0.2, "µm"), 5),
        ("Volume > 50 pixels", PixelSize(0.5, 0.5, "µm", 2), 25),
        ("Centroid y > 50 px", PixelSize(0.5, 0.2, "µm"), 10),
        ("Area > 50 px", None, 50),
        ("Area > 50", PixelSize(3, 3, "mm"), 50),
    ],
)
def test_a_size_with_a_unit_is_converted_for_each_table(text, size, threshold):
    assert FILTERS.parse(text)[0].for_table(size).threshold == threshold


def test_conditions_survive_being_written_whatever_the_channel_is_called():
    conditions = (
        Condition("Mean (a;b: <c>)", ">=", -1.25e-7, "Dim"),
        Condition("Area", "<", 1234.567, "Small"),
        Condition("Volume", ">", 2e-7, "Large", "µm"),
    )
    assert GROUPS.parse(GROUPS.read(conditions)) == conditions
    assert FILTERS.read("Area>5 ;Circularity ≥ 0,5;") == "Area > 5; Circularity >= 0.5"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"filters": "Area"}, "such as"),
        ({"filters": "Area > nan"}, "such as"),
        ({"filters": "Area > 1,000"}, "could mean"),
        ({"filters": "Area > 5 µm³"}, "such as"),
        ({"filters": "Circularity > 5 µm"}, "such as"),
        ({"filters": "Area > 5 µm²"}, "pixel size"),
        ({"groups": "Area > 5"}, "Positive:"),
        ({"filters": "Mean (RFP) > 5"}, r"Mean \(GFP\)"),
        ({"groups": "Area: Area > 5"}, "another name"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        selected(**settings)
