"""Which images the command makes of its files: series, stacks and channels."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

import pcnn_desktop as pcnn
from pcnn_desktop.batch.channel_files import join_by_patterns
from pcnn_desktop.core.marks import marks_of
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.storage.project_file import save_project
from tests.lab_files import quick_model, rows, save, scene, stored, strokes


@pytest.fixture
def plate(pcnn_command):
    """plate.ome.tif has the series A1, A2 and A3, and m.pcnn-model suits them."""
    quick_model().save("m.pcnn-model")
    with tifffile.TiffWriter("plate.ome.tif") as file:
        for seed in range(3):
            size = {"PhysicalSizeX": seed + 1, "PhysicalSizeY": seed + 1}
            file.write(scene(seed), metadata={"axes": "YX", "Name": f"A{seed + 1}", **size})


def labels(seed):
    return quick_model().segment(scene(seed)).labels


def test_a_batch_does_every_series_unless_told(pcnn_command, plate):
    line = "segment plate.ome.tif cells.tif -o out --model m.pcnn-model"
    assert "4 of 4 images done." in pcnn_command(line).out
    found = [(row["Image"], row["Series"], row["Pixel width"]) for row in rows("out/summary.csv")[::2]]
    assert found == [
        ("cells.tif", "", "1"),
        *((f"plate.ome.tif (A{n + 1})", str(n), str(n + 1)) for n in range(3)),
    ]
    assert {row["Series"] for row in rows("out/objects.csv")} == {"", "0", "1", "2"}
    for seed in range(3):
        assert np.array_equal(stored(f"out/plate.ome-series-{seed}-labels.tif"), labels(seed))
    done = pcnn_command(f"{line} --series 2,a2")
    assert "2 of 3 images done (2 reused" in done.out and "cells.tif has no series 2" in done.errors[0]


def test_one_output_file_takes_one_series(pcnn_command, plate):
    line = "segment plate.ome.tif --model m.pcnn-model -o"
    assert not pcnn_command(f"{line} a.tif --series 1").errors
    assert "first of its 3 series" in pcnn_command(f"{line} b.tif").errors[0]
    assert np.array_equal([stored("a.tif"), stored("b.tif")], [labels(1), labels(0)])
    assert pcnn_command(f"{line} c.tif --series 0,1").status == 2
    assert "no series 3" in pcnn_command(f"{line} c.tif --series 3").errors[0]


@pytest.mark.parametrize(
    ("name", "owner"), [("plate-series-2.png", "A3"), ("plate-mask.png", "A1"), ("a2.png", "A2")]
)
def test_samples_are_named_after_a_series(pcnn_command, plate, name, owner):
    save(name, strokes())
    done = pcnn_command(f"segment cells.tif plate.ome.tif -o out --method threshold --samples {name}")
    assert done.status == 0 and f"samples of plate.ome.tif ({owner})" in done.out


def test_a_folder_is_a_stack_only_when_told(pcnn_command, plate):
    expected = [labels(seed) for seed in range(3)]
    save("images/day.2/z1.tif", scene(1))
    save("images/day.2/z10.tif", scene(0))
    save("images/day.2/z2.tif", scene(2))
    assert pcnn_command("segment images --stack -o a.tif --model m.pcnn-model").status == 0
    assert np.array_equal(stored("a.tif"), expected)
    line = "segment images -r --stack -o images/out --model m.pcnn-model"
    assert "2 of 2 images done." in pcnn_command(line).out
    assert np.array_equal(stored("images/out/day.2-labels.tif"), [labels(seed) for seed in (1, 2, 0)])
    save("images/day.2/z2.tif", scene(5))
    assert "1 reused from an earlier run, 1 kept" in pcnn_command(line).out


def test_channel_files_are_joined_and_a_lone_one_fails(pcnn_command):
    for seed in range(2):
        save(f"two/w{seed}_DAPI_x.tif", scene(seed))
        save(f"two/w{seed}_gfp_x.tif", np.full_like(scene(), 10 + seed))
    save("two/w5_gfp_x.tif", scene())
    save("two/overview.tif", scene())
    save("w1_x-mask.png", strokes())
    options = "--channel-files GFP,DAPI --channels dapi --method threshold --samples w1_x-mask.png"
    done = pcnn_command(f"segment two -o out {options}")
    assert "2 of 3 images done (1 failed). Not taken as images: overview.tif." in done.out
    assert "w5_gfp_x.tif has no partner for DAPI" in done.errors[0]
    expected = pcnn.fit(scene(1), strokes(), "threshold").segment(scene(0)).labels
    assert np.array_equal(stored("out/w0_x-labels.tif"), expected)
    assert {(row["Output"], row["Mean (GFP)"]) for row in rows("out/objects.csv")} == {
        ("w0_x", "10"),
        ("w1_x", "11"),
    }
    assert "2 reused" in pcnn_command(f"segment two -o out {options}").out
    assert pcnn_command(f"segment two/w1_* -o a.tif {options}").status == 0
    assert np.array_equal(stored("a.tif"), stored("out/w1_x-labels.tif"))


@pytest.mark.parametrize(
    ("names", "patterns", "stems"),
    [
        ("a_w1 a_w10 b_w10 b_w1", "w1,w10", ["a", "b"]),
        ("c1_c1 c1_c2", "c1,c2", ["c1"]),
        ("A01_s1_w1F3A9 A01_s1_w2B7 A01_s2_w177 A01_s2_w2C", "_w1*,_w2*", ["A01_s1", "A01_s2"]),
        ("dapi/a gfp/a dapi/b gfp/b", "dapi,gfp", ["a", "b"]),
        ("c1_c1 c1_c2 c2_c1 c2_c2", "c1,c2", []),
        ("a_w1x a_w1y a_w2z", "w1*,w2*", []),
    ],
)
def test_files_are_joined_only_where_there_is_one_way(names, patterns, stems):
    inputs, _ = join_by_patterns([Path("in", f"{name}.tif") for name in names.split()], patterns.split(","))
    assert [each.stem for each in inputs if not each.problem] == stems
    assert stems or all("more than one" in each.problem for each in inputs)


@pytest.mark.parametrize("options", ["-o a.tif", "-o a.tif --series 2", "-o out --series 0,2"])
def test_samples_of_a_series_that_is_left_out_go_to_no_other(pcnn_command, plate, options):
    for name in ("a2.png", "plate-mask.png"):
        save(name, strokes())
    line = f"segment plate.ome.tif --method threshold {options} --samples"
    done = pcnn_command(f"{line} a2.png")
    assert done.status == 1 and "named after plate.ome.tif (A2)" in done.errors[-1]
    assert pcnn_command(f"{line} plate-mask.png").status == 0


def test_a_size_in_a_filter_means_the_same_in_every_unit(pcnn_command):
    """The squares are 432 pixels, or 108 µm²."""
    quick_model().save("m.pcnn-model")
    Path("mixed").mkdir()
    for name, side, unit in ("a", 0.5, "um"), ("b", 500, "nm"), ("c", 1, "um"):
        save(f"mixed/{name}.tif", scene(), imagej=True, resolution=(1 / side,) * 2, metadata={"unit": unit})
    save("mixed/d.tif", scene())
    done = pcnn_command("segment mixed -o out --model m.pcnn-model --set 'Filters=Area > 200'")
    assert "In the unit of a.tif: Area > 200 µm²." in done.out and "pixel size" in done.errors[0]
    assert [row["Image"] for row in rows("out/objects.csv")] == ["c.tif"]


def test_a_typed_z_step_makes_a_volume_of_a_sampled_stack(pcnn_command):
    save("stack.tif", np.stack([scene(12 * seed) for seed in range(5)]))
    done = pcnn_command("segment stack.tif -o out --samples samples.png --pixel-size 0.5x0.5x2um")
    assert done.status == 0
    (row,) = rows("out/objects.csv")
    assert float(row["Volume"]) == pytest.approx(9 * 12 * 10, rel=0.02)


def test_a_fitted_model_keeps_its_resolution(pcnn_command):
    quick_model().save("m.pcnn-model")
    done = pcnn_command("segment cells.tif -o a.tif --model m.pcnn-model --set reduction=2")
    assert done.status == 2 and "reduction of 1" in done.errors[0]


def test_exported_ids_are_a_truth_of_objects_however_few(pcnn_command):
    save("cells.tif", np.hstack([scene(), scene(1)]))
    save("samples.png", np.hstack([strokes(), 0 * strokes()]))
    pcnn_command("segment cells.tif -o a.tif --samples samples.png --export ids")
    done = pcnn_command("segment cells.tif -o b.tif --samples samples.png --truth a-ids.tif")
    assert "Mean IoU: 1.000" in done.out and "Object F1: 1.000" in done.out


def test_a_plain_image_in_a_project_leaves_its_volumes_as_they_are(pcnn_command):
    Path("mixed").mkdir()
    save("mixed/a.tif", scene())
    for name in "bc":
        stack = np.stack([scene(12 * seed) for seed in range(5)])
        save(
            f"mixed/{name}.tif",
            stack,
            imagej=True,
            resolution=(1, 1),
            metadata={"axes": "ZYX", "unit": "um", "spacing": 2},
        )
    marks = {"b": marks_of(strokes()[None])}
    project = Project(
        tuple(ProjectImage(pcnn.read_image(f"mixed/{name}.tif"), marks.get(name, ())) for name in "abc")
    )
    save_project(project, "p.pcnn")
    assert pcnn_command("segment mixed -o out --model p.pcnn").status == 0
    sizes = [(row["Image"], int(row["Pixels"])) for row in rows("out/objects.csv")]
    assert sizes == [
        (f"{name}.tif", *pcnn.segment_project("p.pcnn", at).objects.table["Pixels"])
        for at, name in enumerate("abc")
    ]
    assert pcnn.load_model("p.pcnn").segment(project.images[2].image).objects.count == 1


@pytest.mark.parametrize("part", ["--set reduction=2", "--region 40,0,70,50"])
@pytest.mark.parametrize("truth", ["a-ids.tif", "a-rois.zip", "a.tif"])
def test_a_part_is_scored_against_the_truth_of_the_whole_image(pcnn_command, part, truth):
    save("cells.tif", np.hstack([scene(), scene(1)]))
    save("samples.png", np.hstack([strokes(), 0 * strokes()]))
    pcnn_command("segment cells.tif -o a.tif --samples samples.png --export ids,rois")
    assert pcnn_command(f"segment cells.tif -o out --samples samples.png --truth {truth} {part}").status == 0
    row = rows("out/summary.csv")[0]
    assert float(row["Mean IoU"]) > 0.85 and row.get("Object F1") == (None if truth == "a.tif" else "1")


def test_true_objects_go_through_a_stack_that_is_switched_to_a_volume(pcnn_command):
    save("stack.tif", np.stack([scene(12 * seed) for seed in range(5)]))
    line = "segment stack.tif --samples samples.png --set volume=on"
    pcnn_command(f"{line} -o a.tif --export ids,rois")
    for truth in ("a-ids.tif", "a-rois.zip"):
        assert "Object F1: 1.000" in pcnn_command(f"{line} -o b.tif --overwrite --truth {truth}").out
        assert pcnn.read_outlines(truth, pcnn.read_image("stack.tif"), volume=True).max() == 1


def test_channels_of_one_name_are_each_measured():
    image = pcnn.Image(np.dstack([scene(), scene() // 2]), channel_names=("GFP", "GFP"))
    table = pcnn.segment(image, strokes()).objects.table
    assert table["Mean (GFP 1)"] == pytest.approx(2 * table["Mean (GFP 2)"], abs=1)
