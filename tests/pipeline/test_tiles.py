"""Images that are larger than memory. The limits are lowered, so that a small one is."""

import csv
import gc
import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop import cli
from pcnn_desktop.analysis.object_scores import match_objects
from pcnn_desktop.core.image import PixelSize
from pcnn_desktop.core.marks import Mark, coverage, marks_of, spans_of, taught
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.source import Source
from pcnn_desktop.core.spans import fill, union
from pcnn_desktop.core.view import View
from pcnn_desktop.export.kinds import KINDS, Exporter, find_kind
from pcnn_desktop.export.overlay import small_overlay
from pcnn_desktop.files.samples import read_marks, write_marks
from pcnn_desktop.objects.cleanup import with_defaults
from pcnn_desktop.pipeline import tile_store, tiled_objects, tiled_result, tiles, units
from pcnn_desktop.pipeline.background import Background
from pcnn_desktop.pipeline.cache import Cache
from pcnn_desktop.pipeline.mosaic import PatchSize
from pcnn_desktop.pipeline.object_layer import ObjectLayer
from pcnn_desktop.pipeline.objects import EditedObjects, Objects, UnitObjects
from pcnn_desktop.pipeline.sampled_mosaics import FIRST_PATCHES, sampled_patches
from pcnn_desktop.pipeline.tiled_result import TiledResult
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of, training_of
from pcnn_desktop.project.storage.project_file import open_project, save_project
from tests.pipeline.plates import cells, field, strokes

TRUTH = cells(0.2, side=700)[:600]
TRUTH[250:262, 30:670] = TRUTH[60:540, 250:260] = TRUTH[530:540, 250:690] = True  # It crosses many seams.
PIXELS, SAMPLES = field(TRUTH), strokes(TRUTH)
IMAGE = pcnn.Image(PIXELS, pixel_size=PixelSize(0.5, 0.25, "µm"))
WHOLE = {"split_touching": False}


@pytest.fixture
def lower_limits(monkeypatch, tmp_path):
    def lower(side=256):
        monkeypatch.setattr(units, "LARGE_PLANE", 300_000)
        monkeypatch.setattr(tiles, "CHUNK", side)
        monkeypatch.setattr(tiles, "TILE_BYTES", 10**6)

    monkeypatch.setattr(tile_store, "tile_folder", lambda: tmp_path / "tiles")
    return lower


def assert_same_objects(found, expected, shift=0):
    """The same pixels make each object, and its row has the same numbers."""
    pairs = np.unique(np.c_[found.ids.ravel(), expected.ids.ravel()], axis=0)
    assert (
        len(pairs) == len(set(pairs[:, 0])) == len(set(pairs[:, 1])) == expected.count + 1 == found.count + 1
    )
    assert list(found.table) == list(expected.table)
    for name in found.table.keys() - {"Object", "Angle"}:
        ours, theirs = found.table[name], expected.table[name][pairs[1:, 1] - 1]
        known = ~np.isnan(ours) if name.startswith("Ring") else slice(None)
        assert list(ours[known]) == pytest.approx(list(theirs[known]), abs=1e-5), name
    assert {k: list(v) for k, v in found.by_class().items()} == {
        k: list(v) for k, v in expected.by_class().items()
    }


@pytest.mark.parametrize("method", ["competitive", "augmented"])
def test_tiles_give_the_labels_of_a_run_in_memory(lower_limits, method):
    model = pcnn.fit(IMAGE, SAMPLES, method)
    expected = model.segment(IMAGE)
    lower_limits()
    for result in (model.segment(IMAGE), pcnn.segment(IMAGE, SAMPLES, method)):
        assert isinstance(result, TiledResult) and result.background == 1
        assert (result.labels == expected.labels).mean() > 0.995
    assert result.step.shape == PIXELS.shape


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *((name, {}) for name in ("grey-correlation", "otsu", "spcnn", "combined", "icm", "scm")),
        ("grey-correlation", {"enhancement": "flatten"}),
        ("otsu", {"enhancement": "equalise", "step": 50}),
        ("eckhorn", {"steps": 10}),
    ],
)
def test_a_method_with_no_samples_makes_its_guesses_once_for_all_tiles(lower_limits, method, settings):
    """One tile is bare, and alone it would be split in two."""
    truth = TRUTH.copy()
    truth[:256, :256] = False
    pixels = field(truth) + np.linspace(0, 30, 700) * (method == "grey-correlation")
    expected = pcnn.segment(pixels, method=method, **settings, **WHOLE)
    lower_limits()
    result = pcnn.segment(pixels, method=method, **settings, **WHOLE)
    assert len(result.tiles.tiled.run(silent)) == 9 and (result.labels == expected.labels).mean() > 0.995


def test_a_few_objects_that_the_survey_misses_are_found(lower_limits):
    truth = np.zeros((2600, 2600), bool)
    truth[20:60, 1200:1260] = True
    lower_limits(1024)
    result = pcnn.segment(field(truth), **WHOLE)
    assert ((result.labels == 2) != truth).sum() < 200


def test_a_volume_is_split_in_tiles_with_no_samples(lower_limits, monkeypatch):
    truth = np.stack([TRUTH[:200, at : at + 300] for at in range(6)])
    pixels = np.stack([field(each, seed) for seed, each in enumerate(truth)])[..., None]
    image = pcnn.Image(pixels, pixel_size=PixelSize(1, 1, "µm", 2))
    lower_limits()
    monkeypatch.setattr(units, "IN_MEMORY_PIXELS", 100_000)
    result = pcnn.segment(image, **WHOLE)
    assert len(result.tiles.tiled.run(silent)) > 1 and ((result.labels == 2) == truth).mean() > 0.98


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("method", ["competitive", "augmented", "grey-correlation"])
def test_a_preview_has_the_final_labels_of_its_pixels(lower_limits, method, large):
    image = ProjectImage(IMAGE, marks_of(SAMPLES[None]))
    project = Project((image,), method=method, cleanup=WHOLE)
    if large:
        lower_limits()
    final = result_of(project, image, plane=0).labels
    for view in (View(0, 0, 600, 700, 12), View(192, 384, 600, 700, 3)):
        (preview,) = result_of(project, image, part=Part(range(1), view)).units
        assert preview.unit.is_preview
        assert (preview.labels == final[preview.unit.view.slices]).mean() > 0.97


@pytest.mark.parametrize(
    "settings",
    [
        WHOLE,
        {"split_touching": True, "split_neck": 0.9},
        {**WHOLE, "min_object_area": 30, "max_hole_area": 20, "ring_width": 3},
        {**WHOLE, "exclude_edge": True, "filters": "Area > 40", "groups": "Large: Area > 56"},
    ],
)
def test_an_object_across_tiles_is_one_object_with_the_same_numbers(lower_limits, settings):
    model = pcnn.fit(IMAGE, SAMPLES, "threshold", **settings)
    pixels = np.ma.masked_array(PIXELS, np.hypot(*np.ogrid[-500:100, -500:200]) < 40)
    image = replace(pcnn.Image(pixels), pixel_size=IMAGE.pixel_size)
    expected = model.segment(image)
    lower_limits()
    result = model.segment(image)
    assert len(result.tiles.tiles) == 9 and np.array_equal(result.labels, expected.labels)
    assert_same_objects(result.objects, expected.objects)


def test_touching_objects_are_split_across_tiles_as_they_are_in_memory(lower_limits):
    truth = cells(0.5, side=700)
    model = pcnn.fit(field(truth), strokes(truth), "threshold")
    expected = model.segment(field(truth, 1)).objects
    lower_limits()
    found = model.segment(field(truth, 1)).objects
    assert expected.count > 2 * ndimage.label(truth)[1] and match_objects(found.ids, expected.ids).f1 > 0.99


def test_outlines_across_tiles_enclose_their_objects(lower_limits, tmp_path, monkeypatch):
    model = pcnn.fit(IMAGE, SAMPLES, "augmented", **WHOLE)
    lower_limits()
    monkeypatch.setattr(tiled_result, "_NEAR", 20)
    monkeypatch.setattr(tiled_result, "_LARGEST_TRACED", 400)
    result = model.segment(IMAGE)
    Exporter(result).write(find_kind("geojson"), tmp_path / "a.geojson")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert sorted(each["properties"]["object"] for each in features) == list(
        range(1, result.objects.count + 1)
    )
    drawn = pcnn.read_samples(tmp_path / "a.geojson", IMAGE)
    assert np.array_equal(drawn > 0, result.objects.ids > 0)


def test_a_long_stack_is_stored_plane_by_plane(lower_limits, monkeypatch):
    stack = np.stack([PIXELS[:200, :200], PIXELS[200:400, :200], PIXELS[:200, 300:500]])[..., None]
    for model in (pcnn.fit(IMAGE, SAMPLES, "augmented", **WHOLE), pcnn.fit(stack, method="otsu", **WHOLE)):
        expected = model.segment(stack)
        with monkeypatch.context() as patch:
            patch.setattr(units, "IN_MEMORY_PIXELS", 100_000)
            result = model.segment(stack)
        assert isinstance(result, TiledResult) and result.labels.dtype == np.uint8
        assert np.array_equal(result.objects.ids, expected.objects.ids)
        assert result.objects.table["Plane"].tolist() == expected.objects.table["Plane"].tolist()


@pytest.mark.parametrize("large", [False, True])
def test_a_region_is_measured_alone_and_in_the_images_coordinates(lower_limits, tmp_path, large):
    region = View(301, 283, 520, 650)
    image = ProjectImage(IMAGE, marks_of(SAMPLES[None]), region=region)
    save_project(Project((image,), method="augmented", cleanup=WHOLE), tmp_path / "a.pcnn")
    assert open_project(tmp_path / "a.pcnn").images[0].region == region
    whole = pcnn.segment(IMAGE, SAMPLES, "augmented").labels
    if large:
        lower_limits(128)
    result = pcnn.segment_project(tmp_path / "a.pcnn")
    assert (result.labels == whole[region.slices]).mean() > 0.995
    row, column = np.transpose(
        ndimage.center_of_mass(result.labels, result.objects.ids, result.objects.table["Object"])
    )
    assert result.objects.table["Centroid x"] == pytest.approx((column + 283.5) * 0.5)
    assert result.objects.table["Centroid y"] == pytest.approx((row + 301.5) * 0.25)


@pytest.mark.parametrize("region", [None, View(300, 300, 600, 700)])
def test_the_objects_around_a_view_have_the_images_coordinates_and_edges(region):
    image = ProjectImage(IMAGE, marks_of(SAMPLES[None]), region=region)
    project, view = Project((image,), method="augmented", cleanup=WHOLE), View(300, 300, 400, 420)
    part = result_of(project, image, part=Part(range(1), view))
    table, ids, box = part.objects.table, part.objects.ids, part.extent
    row, column = np.transpose(ndimage.center_of_mass(part.labels, ids, table["Object"]))
    assert table["Centroid x"] == pytest.approx((column + box.left + 0.5) * 0.5)
    assert table["Centroid y"] == pytest.approx((row + box.top + 0.5) * 0.25)
    inside = ids[box.part_in(region).slices] if region else ids
    assert np.count_nonzero(inside) == np.count_nonzero(ids)
    near, far = (np.isin(table["Object"], np.r_[inside[end], inside[:, end]]) for end in (0, -1))
    at_edge = near & bool(region)
    assert (far & ~at_edge).any() and near.any()
    assert list(table["Touches edge"]) == list(np.select([at_edge, near | far], ["yes", "unknown"], "no"))
    kept = result_of(
        replace(project, cleanup=WHOLE | {"exclude_edge": True}), image, part=Part(range(1), view)
    )
    assert kept.objects.count == np.count_nonzero(~at_edge)


@pytest.mark.parametrize("size", [None, PixelSize(0.5, 0.5, "µm")])
def test_a_reduction_keeps_the_measurements_in_the_images_units(tmp_path, size):
    image = replace(IMAGE, pixel_size=size)
    pcnn.fit(image, SAMPLES, "augmented", reduction=2, **WHOLE).save(tmp_path / "model")
    reduced, full = (
        pcnn.load_model(tmp_path / "model").segment(image),
        pcnn.segment(image, SAMPLES, "augmented", **WHOLE),
    )
    assert reduced.labels.shape == (300, 350) and reduced.objects.count == pytest.approx(
        full.objects.count, rel=0.1
    )
    for name in ("Area", "Centroid x", "Mean (Channel 1)"):
        assert np.median(reduced.objects.table[name]) == pytest.approx(
            np.median(full.objects.table[name]), rel=0.1
        )
    Exporter(reduced).write(find_kind("geojson"), tmp_path / "a.geojson")
    assert ((pcnn.read_samples(tmp_path / "a.geojson", image) > 0) == TRUTH).mean() > 0.95


class Endless(Source):
    """Ten gigapixels of one field again and again, which counts what is read."""

    def __init__(self):
        super().__init__((1, 100_000, 100_000, 1), PIXELS.dtype, object())
        self.pixels_read = 0

    def read_plane(self, plane, view, level):
        self.pixels_read += np.prod(view.shape)
        rows, columns = np.ogrid[view.slices]
        return PIXELS[rows % 600, columns % 700, None], None


def test_a_view_of_a_slide_reads_only_a_few_megapixels_and_keeps_its_strokes():
    far = np.int32((60_000, 70_000, 70_000))
    marks = tuple(replace(mark, spans=mark.spans + far) for mark in marks_of(SAMPLES[None, :200, :200]))
    wrong = Mark(2, 0, np.int32([(60_300, 70_000, 70_004)]), order=1)
    slide = ProjectImage(pcnn.Image(source=Endless()), (*marks, wrong))
    view = View(60_000, 70_000, 60_600, 70_700)
    (result,) = result_of(Project((slide,)), slide, part=Part(range(1), view)).units
    labels = result.labels[result.unit.core_slices]
    assert result.unit.core == view and slide.image.source.pixels_read < 6e6
    assert ((labels == 2) == TRUTH).mean() > 0.97 and (labels[300, :4] == 2).all()


def test_a_stroke_on_a_slide_leaves_the_earlier_examples_as_they_were_unless_it_covers_them():
    marks, cache = marks_of(SAMPLES[None, :200, :200]), Cache()
    slide = ProjectImage(pcnn.Image(source=Endless()))

    def examples(*more):
        painted = replace(slide, marks=(*marks, *more))
        return [*training_of(Project((painted,)), painted, cache=cache).examples.values()]

    dabs = [Mark(1, 0, np.int32([(900 * order, 5000, 5009)]), order=order) for order in range(1, 4)]
    before, after = examples(*dabs[:2]), examples(*dabs)
    assert len(after) == 4 and after[:3] == before and np.count_nonzero(after[3].samples) == 9
    covered = examples(*dabs, Mark(2, 0, np.int32([(900, 5000, 5004)]), order=4))
    assert [one is other for one, other in zip(after, covered, strict=False)] == [True, False, True, True]
    assert np.count_nonzero(covered[1].samples) == 5
    crossed = examples(*dabs, Mark(1, 0, np.int32([(900, 4998, 5004)]), order=4))
    assert crossed[:4] == examples(*dabs) and np.count_nonzero(crossed[4].samples) == 2
    assert [each.follows for each in crossed] == [False, True, True, True, True]


@pytest.mark.parametrize("seed", range(20))
def test_a_pixel_is_taught_by_the_first_stroke_that_gave_it_its_class(seed):
    random, marks = np.random.default_rng(seed), []
    masks = random.random((6, 9, 12)) < 0.3 * (random.random((6, 9, 1)) < 0.5) + 0.02
    masks[:, 0, 0] = True
    for order, mask in enumerate(masks):
        outline = order * (seed % 2) * (order % 3 == 0)
        marks.append(Mark(int(random.integers(1, 4)), 0, spans_of(mask), order=order, object_id=outline))
    found, owners = taught(marks), np.full((9, 12), -1)
    fill(owners, found.spans, found.owners)
    for row, column in np.ndindex(owners.shape):
        here = [each for each in marks if masks[each.order, row, column]]
        alike = [each for each in here if each.label == here[-1].label and not each.object_id]
        assert owners[row, column] == (
            -1 if not here else (here[-1] if here[-1].object_id else alike[0]).order
        )


def test_a_sampled_slide_has_not_drifted_from_the_patches_around_its_strokes():
    class Shaded(Endless):
        def read_plane(self, plane, view, level):
            pixels = super().read_plane(plane, view, level)[0]
            return (pixels if view.top < 500 else (0.8 * pixels).astype(pixels.dtype)), None

    slide = ProjectImage(pcnn.Image(source=Shaded()), marks_of(SAMPLES[None, :200]))
    result = result_of(Project((slide,)), slide, part=Part(range(1), View(0, 0, 200, 200)))
    assert result.units[0].report.gain == 1


def test_outlines_on_a_slide_teach_the_object_layer(lower_limits):
    ids = ndimage.label(TRUTH)[0]
    outlines = ids * np.isin(ids, ids[300:400, 300:500])
    samples = np.where(outlines, 2, SAMPLES)
    lower_limits()
    taught, untaught = (pcnn.fit(IMAGE, samples, "augmented", outlines=each) for each in (outlines, None))
    assert taught.objects[2].correction and not (untaught.objects[2] and untaught.objects[2].correction)


def test_each_stroke_gets_a_patch_before_any_gets_two():
    spans = [np.int32([(1000 * row + 500, 100, 100 + length)]) for row, length in enumerate([5] * 150)]
    dabs = [Mark(1 + order % 2, 0, each, order=order) for order, each in enumerate(spans[:40])]
    wide = Mark(3, 0, np.int32([(row, 5000, 90_000) for row in range(50_000, 90_000, 7)]), order=-1)

    def rows_with_patches(marks):
        image = ProjectImage(pcnn.Image(source=Endless()), tuple(marks))
        return [
            patch.core.top // 1000 for patch in sampled_patches(units.units_of(image, None)) if patch.marks
        ]

    assert rows_with_patches([wide, *dabs])[:40] == list(range(40))
    assert len(rows_with_patches([wide, *dabs])) == 41
    many = [Mark(1 + (order < 2), 0, each // (2, 1, 1), order=order) for order, each in enumerate(spans)]
    rows = rows_with_patches(many)
    assert len(rows) == FIRST_PATCHES[1] and rows[0] == 0 and rows[-1] == 74


@pytest.fixture
def slide(lower_limits, tmp_path):
    tifffile.imwrite(tmp_path / "slide.tif", PIXELS, tile=(128, 128), compression="zlib")
    pcnn.fit(IMAGE, SAMPLES, "augmented", **WHOLE).save(tmp_path / "a.pcnn-model")
    lower_limits()
    return tmp_path / "slide.tif"


def test_a_cancelled_job_resumes_and_a_finished_one_leaves_nothing(slide, monkeypatch):
    model, done = pcnn.load_model(slide.with_name("a.pcnn-model")), []
    for owner, name in ((tiles.TiledLabels, "_run_tile"), (tiled_objects.ObjectTiles, "_join")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, real=real: (real(*given), done.append(real.__name__)))

    def job(most):
        def progress(fraction, stage):
            if len(done) >= most:
                raise pcnn.Cancelled

        return model.segment(pcnn.read_image(slide), progress=progress).objects.by_class(progress)["Objects"]

    for most in (4, 13):
        with pytest.raises(pcnn.Cancelled):
            job(most)
        gc.collect()
        assert len([*tile_store.tile_folder().iterdir()]) == 1
    counts = job(99)
    gc.collect()
    assert done == ["_run_tile"] * 9 + ["_join"] * 9 and not [*tile_store.tile_folder().iterdir()]
    assert counts.tolist() == model.segment(PIXELS).objects.by_class()["Objects"].tolist()


def test_the_command_writes_a_slides_pyramids_and_tables(slide, monkeypatch, capsys):
    monkeypatch.chdir(slide.parent)
    expected = pcnn.load_model("a.pcnn-model").segment(PIXELS)
    words = ["segment", "slide.tif", "--model", "a.pcnn-model", "--export", "ids,masks,objects,rois"]
    assert cli.main([*words, "-o", "out", "-j", "1"]) == 0
    with tifffile.TiffFile("out/slide-labels.tif") as tiff:
        assert tiff.pages[0].is_tiled and np.array_equal(tiff.asarray(), expected.labels)
    assert np.array_equal(tifffile.imread("out/slide-ids.tif"), expected.objects.ids)
    for name in ("objects.csv", "slide-objects.csv"):
        with slide.with_name("out").joinpath(name).open(encoding="utf-8-sig") as file:
            assert [int(row["Pixels"]) for row in csv.DictReader(file)] == expected.objects.table[
                "Pixels"
            ].tolist()
    with slide.with_name("out").joinpath("summary.csv").open(encoding="utf-8-sig") as file:
        row = [*csv.DictReader(file)][1]
    assert int(row["Objects"]) == expected.objects.count
    assert float(row["Mean area"]) == pytest.approx(expected.objects.table["Area"].mean())

    assert (
        cli.main([*words[:4], "--region", "700,0,9,9", "-o", "a.png"])
        and "outside" in capsys.readouterr().err
    )
    tifffile.imwrite("truth.tif", np.where(np.arange(700) < 70, 3 - expected.labels, expected.labels))
    assert cli.main([*words[:4], "--truth", "truth.tif", "-o", "scored", "-j", "1"]) == 0
    with slide.with_name("scored").joinpath("summary.csv").open(encoding="utf-8-sig") as file:
        assert float(next(csv.DictReader(file))["Accuracy"]) == pytest.approx(0.9)
    pytest.importorskip("zarr")
    assert cli.main([*words[:4], "--region", "100,50,300,200", "-o", "labels.ome.zarr"]) == 0
    assert np.array_equal(
        pcnn.read_image("labels.ome.zarr").pixels[0, ..., 0], expected.labels[50:250, 100:400]
    )


def test_a_slides_strokes_are_saved_and_read_as_rois(tmp_path):
    long = np.int32([(row, 20_000 + row, 20_009 + row) for row in range(500, 9000)])
    marks = Mark(1, 0, long, order=4), Mark(2, 0, np.int32([(600, 20_000, 21_000)]), order=7)
    image = pcnn.Image(source=Endless())
    write_marks(tmp_path / "a.zip", ProjectImage(image, marks), ())
    read, _ = read_marks(tmp_path / "a.zip", image)
    assert np.array_equal(coverage(read).counts(), coverage(marks).counts())
    assert np.array_equal(union(coverage(read).spans), union(coverage(marks).spans))
    assert {(mark.label, mark.order) for mark in read} == {(1, 4), (2, 7)}


def test_a_large_volume_is_done_in_blocks_and_a_ball_across_them_is_one_object(lower_limits, monkeypatch):
    z, y, x = np.ogrid[:48, :96, :128]
    centres = (24, 64, 64), (10, 20, 20), (31, 30, 100), (36, 78, 22)
    truth = np.any([(z - a) ** 2 + (y - b) ** 2 + (x - c) ** 2 < 81 for a, b, c in centres], axis=0)
    image = pcnn.Image(field(truth)[..., None], pixel_size=PixelSize(1, 1, "µm", 1))
    samples = np.zeros(truth.shape, np.uint8)
    samples[24, ::8] = 1 + truth[24, ::8]
    model = pcnn.fit(image, samples, **WHOLE)
    expected = model.segment(image)
    lower_limits(128)
    monkeypatch.setattr(units, "IN_MEMORY_PIXELS", 400_000)
    monkeypatch.setattr(units, "VOLUME_MARGIN", 12)
    monkeypatch.setattr(PatchSize, "of", lambda unit: PatchSize(16, 12, 16))
    result = model.segment(image)
    assert len(result.tiles.tiles) == 12 and (result.labels == expected.labels).mean() > 0.995
    assert_same_objects(result.objects, objects_of_volume(image, result.labels))
    assert pcnn.segment(image, samples, **WHOLE).objects.count == result.objects.count == 4


def objects_of_volume(image, labels):
    (unit,) = units.units_of(ProjectImage(image), None, volume=True)
    layer = ObjectLayer(unit, labels, cleanup := with_defaults(WHOLE), Background(1))
    return Objects(image, (), [UnitObjects(EditedObjects(layer), cleanup)])


@pytest.mark.parametrize(
    "region, reduction", [(None, 2), (View(100, 200, 400, 600), 1), (View(100, 200, 400, 600), 2)]
)
def test_every_picture_of_a_region_or_a_reduction_lies_over_its_labels(tmp_path, region, reduction):
    image = ProjectImage(IMAGE, marks_of(SAMPLES[None]), region=region)
    result = result_of(Project((image,), cleanup={**WHOLE, "reduction": reduction}), image)
    exporter = Exporter(result)
    for kind in KINDS:
        if kind.reads_runs and region:
            assert "region" in exporter.obstacle(kind)
        elif (path := exporter.write(kind, tmp_path / f"a{kind.ending(2)}")[0]).suffix == ".tif":
            assert pcnn.read_image(path).shape == result.labels.shape
    picture = tifffile.imread(tmp_path / "a-overlay.tif")[60:-60]
    tinted = np.ptp(picture, axis=-1) > 20
    assert (tinted == (result.labels[60:-60] == 2)).mean() > 0.93 and tinted.any()
    assert small_overlay(result.gathered(), 100).shape[1] == 100
