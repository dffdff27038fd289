from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from pcnn_desktop.core.classes import colour_table
from pcnn_desktop.core.image import Image, as_image
from pcnn_desktop.core.marks import Mark, marks_of
from pcnn_desktop.core.sections import Section
from pcnn_desktop.core.source import Block, Source
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.run import FIELDS
from pcnn_desktop.experiments.scenes import three_classes
from pcnn_desktop.pipeline.units import Part
from pcnn_desktop.project.project import Project, ProjectImage
from pcnn_desktop.project.segmenting import result_of
from pcnn_desktop.render import errors, fields, rgba, samples
from pcnn_desktop.render.compose import Composer, compose
from pcnn_desktop.render.content import Look, PictureContent
from pcnn_desktop.render.grid import Grid, Resampling

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WHOLE = View.whole((64, 64))
LIFE_SIZE = Grid.over(WHOLE, 64)
SOLID = Look(opacity=1, show_samples=False, show_objects=False)
COLOURS = colour_table()[:, :3]


def content_of(method, stride=1):
    made = three_classes(64)
    project_image = ProjectImage(made.image, marks_of(made.samples[None]), truth=made.truth[None])
    project = Project((project_image,), made.classes, method)
    result = result_of(project, project_image, part=Part(range(1), replace(WHOLE, stride=stride)))
    return PictureContent(replace(project, classes=()), project_image, result=result, look=SOLID)


@pytest.fixture(scope="module")
def content():
    return content_of("augmented")


def looking(content, **changes):
    return replace(content, look=replace(content.look, **changes))


def bare(pixels, **look):
    project_image = ProjectImage(as_image(pixels))
    shape = project_image.image.shape
    return compose(
        PictureContent(Project((project_image,)), project_image, look=Look(**look)),
        Grid.over(View.whole(shape), max(shape)),
    ).rgb


def rgb(colour):
    return tuple(bytes.fromhex(colour[1:]))


def test_layers_blend_as_the_equation_says():
    random = np.random.default_rng(0)
    (below, above), alpha = (
        random.integers(256, size=(2, 300, 300, 3)),
        random.integers(256, size=(300, 300)) / 255,
    )
    blend = rgba.bytes_of(rgba.over(rgba.premultiplied(below), rgba.premultiplied(above, alpha)))
    assert abs(blend[..., :3] - (above * alpha[..., None] + below * (1 - alpha[..., None]))).max() < 2
    assert (blend[..., 3] == 255).all()


@pytest.mark.parametrize(
    "store",
    [
        lambda ramp: (255 * ramp).astype(np.uint8),
        lambda ramp: (30000 + 200 * ramp).astype(np.uint16),
        lambda ramp: (60000 * ramp - 30000).astype(np.int16),
        lambda ramp: (1e-30 * (ramp - 2)).astype(np.float32),
        lambda ramp: 1e9 + 1e-3 * ramp,
    ],
)
def test_automatic_contrast_spreads_any_range_from_black_to_white(store):
    ramp = np.tile(np.linspace(0, 1, 101), (30, 1))
    assert abs(bare(store(ramp)) - 255 * ramp[..., None]).max() <= 3


def test_a_hot_pixel_and_a_hole_leave_the_contrast_alone():
    pixels = np.tile(np.linspace(0, 1, 101), (30, 1))
    expected = bare(pixels)
    pixels[0, 0], pixels[0, 1], pixels[0, 2] = 1e300, np.nan, -np.inf
    assert (bare(pixels)[2:] == expected[2:]).all()


@pytest.mark.parametrize("value", [0, 7, -3, np.nan])
def test_a_flat_image_has_a_picture(value):
    assert bare(np.full((2, 5), value)).shape == (2, 5, 3)


def test_a_photograph_is_shown_as_it_is_and_a_channel_in_grey():
    pixels = np.random.default_rng(0).integers(20, 230, (9, 12, 3), np.uint8)
    assert (bare(pixels) == pixels).all()
    assert (bare(pixels, channel=1) == pixels[..., 1:2]).all()
    assert (bare(pixels, channel=2, contrast=(99, 100)) == 255 * (pixels[..., 2:] > 99)).all()


@pytest.mark.parametrize("channels", [2, 4, 5, 6])
def test_each_channel_of_a_blend_has_a_colour_of_its_own(channels):
    shown = bare(np.vstack((np.eye(channels), np.ones(channels)))[None])[0]
    assert len(np.unique(shown, axis=0)) == channels + 1
    assert shown[-1].min() >= 250


def test_channels_have_the_colours_of_their_file():
    pixels = np.vstack((np.eye(3), np.ones(3)))[None]
    image = Image(pixels, channel_colours=("#0000ff", "#00ff00", "#ffff00"))
    assert bare(image)[0].tolist() == [[0, 0, 255], [0, 255, 0], [255, 255, 0], [255, 255, 255]]
    assert bare(image, channel=2)[0, 2].tolist() == [255, 255, 0]
    assert len(np.unique(bare(replace(image, channel_colours=("#ffffff",) * 3))[0], axis=0)) == 4


class Slide(Source):
    """Ten gigapixels in squares of 1,024, with levels. It counts the pixels that are read."""

    def __init__(self):
        sides = [(102_400 >> level,) * 2 for level in range(9)]
        super().__init__((1, *sides[0], 1), np.dtype(np.uint8), "slide", sides[1:])
        self.count = 0

    def read_plane(self, plane, view, level):
        rows, columns = (lines << level >> 10 for lines in np.ogrid[view.slices])
        self.count += rows.size * columns.size
        return Block(((rows + columns) % 2 * 200).astype(np.uint8)[..., None])


@pytest.mark.parametrize("side", [300, 5000, 102_400 - 9000])
def test_a_slide_is_read_by_region_and_level(side):
    project_image = ProjectImage(Image(source=(slide := Slide())))
    grid = Grid.over(View(9000, 9000, 9000 + side, 9000 + side), 500)
    picture = compose(PictureContent(Project((project_image,)), project_image), grid)
    rows, columns = grid.under(slide.levels[0])
    assert ((picture.rgb[..., 0] > 127) == ((rows[:, None] >> 10) + (columns >> 10)) % 2).mean() > 0.8
    assert slide.count < 3_000_000


def test_a_view_has_about_as_many_pixels_as_its_picture():
    random = np.random.default_rng(1)
    for _ in range(200):
        size, preview = tuple(random.integers(2, 20000, 2).tolist()), int(random.integers(1, 40))
        grid = Grid.over(View.whole(size), int(random.integers(100, 900)))
        view = Resampling(grid, Section.plain(size), View(0, 0, *size, preview)).view
        assert view.shape[0] <= 1.3 * grid.height + 2 and view.shape[1] <= 1.3 * grid.width + 2
        assert view.bottom <= -(-size[0] // preview) and view.right <= -(-size[1] // preview)


@pytest.mark.parametrize("zoom", [1, 5])
def test_a_solid_fill_is_the_labels_in_their_colours(content, zoom):
    box = View(10, 3, 50, 33)
    expected = COLOURS[content.labels[box.slices]].repeat(zoom, 0).repeat(zoom, 1)
    assert (compose(content, Grid.over(box, 40 * zoom)).rgb == expected).all()


@pytest.mark.parametrize("longest", [13, 40, 64, 91, 300])
def test_outlines_are_whole_at_every_zoom(content, longest):
    grid = Grid.over(WHOLE, longest)
    filled, outlined = compose(content, grid).rgb, compose(looking(content, overlay="outline"), grid).rgb
    drawn = (outlined == filled).all(axis=2)
    for labels, on_line in ((filled, drawn), (filled.transpose(1, 0, 2), drawn.T)):
        border = (labels[1:] != labels[:-1]).any(axis=2)
        assert border.any() and on_line[1:][border].all() and on_line[:-1][border].all()
    assert not drawn.all()


def test_a_sample_of_one_pixel_shows_at_every_zoom():
    random, size = np.random.default_rng(2), (5003, 7001)
    for row, column in [(0, 0), (5002, 7000), *random.integers(size, size=(50, 2)).tolist()]:
        grid = Grid.over(View.whole(size), int(random.integers(50, 900)))
        shown = samples.marked([Mark(2, 0, np.array([[row, column, column + 1]], np.int32))], grid, size)
        assert abs(np.argwhere(shown == 2) - np.multiply((row, column), grid.scale)).max() <= 2


def test_a_preview_lies_over_the_pixels_that_it_came_from():
    preview = content_of("augmented", stride=3)
    assert (compose(preview, LIFE_SIZE).rgb[::3, ::3] == COLOURS[preview.labels]).all()


def test_the_front_is_brightest_and_what_has_not_fired_is_not_coloured(content):
    index = int(np.flatnonzero(content.run.timeline.wave == 1)[0])
    shown, arrival = compose(replace(content, frame=index), LIFE_SIZE).rgb.astype(int), content.run.arrival
    assert shown[arrival == index + 1].sum(axis=1).min() > shown[arrival != index + 1].sum(axis=1).max()
    far = ~rgba.grown(arrival <= index + 1, 2)
    assert far.any() and (np.ptp(shown[far], axis=1) == 0).all()


@pytest.mark.parametrize("method", ["augmented", "competitive", "eckhorn"])
def test_every_field_is_drawn_in_the_colours_of_one_bar(method):
    content = content_of(method)
    for name in (*content.run.fields, *fields.USES):
        first, picture = (
            compose(replace(looking(content, field=name), frame=each), LIFE_SIZE) for each in (0, 2)
        )
        bar, values = picture.colour_bar, picture.values.astype(float)
        assert (bar.title, bar.low, bar.high) == (
            fields.TITLES[name],
            first.colour_bar.low,
            first.colour_bar.high,
        )
        if name in FIELDS:
            np.testing.assert_array_equal(values, content.run.field(name, 2, WHOLE))
        known = ~np.isnan(values)
        steps = np.clip((values[known] - bar.low) / (bar.high - bar.low) * 256, 0, 255).astype(int)
        assert abs(picture.rgb[known].astype(int) - bar.colours[steps]).max(initial=0) <= 12
        assert (picture.rgb[~known] == rgb(fields.NO_VALUE)).all()


def test_a_finished_result_shows_the_fields_of_the_last_step_that_has_a_threshold(content):
    timeline = content.run.timeline
    last = timeline.frames_of(timeline.steps - 1)[-1]
    linking = compose(looking(content, field="linking"), LIFE_SIZE).values
    assert linking.any() and np.array_equal(linking, content.run.field("linking", last, WHOLE))
    assert compose(looking(content, field="arrival"), LIFE_SIZE).values.max() == len(timeline) - 1


def test_the_margin_is_red_above_zero_and_blue_below(content):
    picture = compose(replace(looking(content, field="margin"), frame=0), LIFE_SIZE)
    redness = picture.rgb[..., 0].astype(int) - picture.rgb[..., 2]
    assert (redness[picture.values > 0.01] > 0).all() and (redness[picture.values < -0.01] < 0).all()


def test_uncertainty_is_shown_or_said_to_be_missing(content):
    assert "not in this method" in compose(looking(content, show_uncertainty=True), LIFE_SIZE).missing
    content = looking(content_of("competitive"), show_uncertainty=True)
    assert (compose(content, LIFE_SIZE).values == content.run.uncertainty(WHOLE)).all()


def test_errors_are_split_by_their_tail():
    content = looking(content_of("threshold"), show_errors=True)
    picture, truth = compose(content, LIFE_SIZE), content.project_image.truth[0]
    high, low = ((picture.rgb == rgb(colour)).all(axis=2) for _, colour in picture.legend)
    assert high.any() and (high == (content.labels > truth)).all() and (low == (content.labels < truth)).all()


def test_tails_follow_brightness_and_not_numbers():
    truth = np.array([[1, 1, 2, 2, 0, 2]], np.uint8)
    brightness = errors.class_brightness(as_image(np.array([[9, 9, 1, 1, 5, 1]])), 0, truth)
    kinds = errors.error_kinds(np.array([[1, 2, 2, 1, 1, 300]], np.uint16), truth, brightness)
    assert kinds.tolist() == [
        [errors.RIGHT, errors.LOW_TAIL, errors.RIGHT, errors.HIGH_TAIL, errors.RIGHT, errors.OTHER]
    ]


def test_a_difference_marks_the_pixels_whose_labels_differ(content):
    other = content_of("threshold")
    picture = compose(replace(content, against=other), LIFE_SIZE)
    assert ((picture.rgb == rgb(picture.legend[0][1])).all(axis=2) == (content.labels != other.labels)).all()


def test_labels_past_255_have_colours(content):
    labels = np.arange(1, 64 * 64 + 1, dtype=np.uint16).reshape(64, 64)
    unit = content.result.units[0]
    edited = replace(unit.objects.edited, layer=replace(unit.objects.edited.layer, labels=labels))
    result = replace(content.result, units=(replace(unit, objects=replace(unit.objects, edited=edited)),))
    shown = compose(replace(content, result=result), LIFE_SIZE).rgb
    assert (shown == COLOURS[(labels - 1) % 16 + 1]).all()


def test_a_composer_never_shows_a_stale_layer(content):
    random, composer, other = np.random.default_rng(5), Composer(), content_of("competitive")
    looks = {
        "overlay": ("fill", "outline"), "opacity": (0.2, 0.8), "show_result": (True, True, False),
        "show_samples": (True, False), "show_errors": (False, False, True), "contrast": (None, (0.2, 0.5)),
        "show_uncertainty": (False, True), "layer": (None, 1, 2),
        "field": (None, None, None, "linking", "margin"),
    }  # fmt: skip
    project_images = (
        content.project_image,
        replace(
            content.project_image,
            marks=content.project_image.marks[:1],
            ignore=content.project_image.marks[1:2],
        ),
    )
    scenes = {
        "result": (content.result, other.result),
        "frame": (None, 0, 3),
        "outdated": (False, True),
        "project_image": project_images,
    }
    grid = LIFE_SIZE
    for _ in range(400):
        name = random.choice([*looks, *scenes, "grid"])
        if name == "grid":
            grid = Grid.over(View(random.integers(2), 0, 64, 64), random.choice([30, 90]))
        else:
            options = (looks | scenes)[name]
            content = (looking if name in looks else replace)(
                content, **{name: options[random.integers(len(options))]}
            )
        assert (composer.compose(content, grid).rgba == compose(content, grid).rgba).all()


@pytest.mark.parametrize("longest", [200, 170, 90, 61, 37, 23])
def test_the_edge_map_stays_closed_when_zoomed_out(longest):
    truth = 1 + (np.hypot(*(np.indices((200, 200)) - 100)) < 70).astype(np.uint8)
    project_image = ProjectImage(as_image(truth * np.uint8(80)), marks_of(truth[None]))
    project = Project((project_image,), method="threshold")
    content = PictureContent(
        project, project_image, result=result_of(project, project_image, plane=0), look=Look(field="edges")
    )
    edges = compose(content, Grid.over(View.whole((200, 200)), longest)).values
    assert ndimage.label(edges == 0)[1] == 2
