import re
from pathlib import Path

import numpy as np
import pytest

import pcnn_desktop as pcnn
from pcnn_desktop import cli
from pcnn_desktop.core.bundled import resource
from pcnn_desktop.core.errors import Cancelled
from pcnn_desktop.core.image import as_image
from pcnn_desktop.core.progress import silent
from pcnn_desktop.core.view import View
from pcnn_desktop.engine.kernels import inverse_square
from pcnn_desktop.experiments import scenes
from pcnn_desktop.methods import catalogue, plugin_kit, plugins
from tests.literal import driven

HEAD = "import numpy as np\nfrom pcnn_desktop.methods.plugin_kit import *\n"
SCENE = scenes.three_classes(48)


@pytest.fixture(autouse=True)
def _unload():
    yield
    for plugin in plugins.loaded():
        plugins.unload(plugin.path)


@pytest.fixture
def load(tmp_path):
    def write_and_load(source, name="idea.py"):
        (tmp_path / name).write_text(HEAD + source, encoding="utf-8")
        return plugins.load(tmp_path / name)

    return write_and_load


def labels(method, **settings):
    return pcnn.segment(SCENE.pixels, SCENE.truth, method, **settings).labels


def test_the_example_adds_four_methods_with_working_controls():
    assert plugins.load(resource("plugins", "example.py")).methods == (
        "along-rows",
        "like-neighbours",
        "halving",
        "pulse-counts",
    )
    for method, changed in (
        ("along-rows", {"reach": 1}),
        ("like-neighbours", {"width": 0.05}),
        ("halving", {"beta": 0}),
        ("pulse-counts", {"beta": 0}),
    ):
        assert (labels(method) != labels(method, **changed)).any()
    assert (labels("like-neighbours") == SCENE.truth).mean() > 0.85


def test_the_manual_s_plug_ins_run(load):
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
    methods = load("\n".join(re.findall(r"```py\n(.*?)```", page, re.DOTALL))).methods
    assert methods[3:] == ("local-contrast", "firing-rate")
    assert all((labels(method) == SCENE.truth).mean() > 0.7 for method in methods[:3])
    means = [SCENE.pixels[SCENE.truth == number].mean() for number in (1, 2, 3)]
    bright, dark = (SCENE.truth == 1 + pick(means) for pick in (np.argmax, np.argmin))
    found = pcnn.segment(SCENE.pixels, method="local-contrast").labels == 2
    assert found[bright].mean() > 0.9 > 0.1 > found[dark].mean()
    rate = pcnn.simulate(SCENE.pixels, "firing-rate").output
    assert rate[bright].mean() > 2 * rate[dark].mean()


def test_the_usual_kernel_and_rule_as_plug_ins_give_the_augmented_method(load):
    load(
        "@kernel()\ndef usual(): return [[.5, 1, .5], [1, 9, 1], [.5, 1, .5]]\n"
        "@linking_rule()\ndef summed(near): return (near.weights * near.pulses).sum(axis=0)\n"
    )
    np.testing.assert_array_equal(labels("usual"), labels("augmented"))
    np.testing.assert_array_equal(labels("summed"), labels("augmented"))


def test_an_instance_of_a_method_class_is_offered(load):
    load(
        "from pcnn_desktop.methods.thesis.safe import METHOD, Safe\n"
        "class Mine(Safe): name = 'mine'\nMINE = Mine()"
    )
    np.testing.assert_array_equal(labels("mine"), labels("safe"))


def test_reloading_replaces_and_a_failed_reload_keeps(load):
    load("@kernel()\ndef one(): return np.ones((3, 3))")
    load("@kernel()\ndef two(): return np.ones((3, 3))")
    assert catalogue.names() == (*catalogue.BUILT_IN, "two")
    with pytest.raises(pcnn.InputError):
        load("1 / 0")
    assert catalogue.names() == (*catalogue.BUILT_IN, "two")
    with pytest.raises(pcnn.InputError, match=r"taken by idea\.py"):
        load("@kernel()\ndef two(): return np.ones((3, 3))", "other.py")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def broken(:", "line 3: SyntaxError"),
        ("\nimport no_such_module", "line 4: ModuleNotFoundError"),
        ("raise SystemExit(1)", "line 3: SystemExit"),
        ("", "adds nothing"),
        ("@kernel\ndef bare(): pass", "line 3: .*brackets"),
        ("@kernel()\ndef safe(): pass", "taken by a built-in"),
        ("@kernel(Parameter('n', 'N', int, 5, ''))\ndef idea(n): pass", "n cannot be 5"),
    ],
)
def test_a_file_that_cannot_load_names_the_cause(load, source, message):
    with pytest.raises(pcnn.InputError, match=rf"^idea\.py.*{message}"):
        load(source)
    assert not plugins.loaded()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@kernel()\ndef idea(): return np.ones((2, 2))", "line 3: .*odd sides"),
        ("@kernel()\ndef idea(): return -np.ones((3, 3))", "line 3: .*above 0"),
        (
            "@method()\ndef idea(network):\n network.fire(np.ones(3))",
            "line 5: .*T must have the image's shape",
        ),
        (
            "@method()\ndef idea(network):\n network.fire(network.stimulus * np.nan)",
            "line 5: T must be a number",
        ),
        ("@method()\ndef idea(network): return network.stimulus", "line 3: .*network.output"),
        ("@linking_rule()\ndef idea(near):\n return near.nothing", "line 5: AttributeError"),
        ("@linking_rule()\ndef idea(near): return near.pulses", "line 3: .*one finite number"),
        ("@method()\ndef idea(network): pass", "line 3: .*never calls"),
        ("@method()\ndef idea(network):\n network.fire(0.5, -1)", "line 5: .*not negative"),
        ("@method(samples=True)\ndef idea(network):\n network.fire(0.5, label=7)", "line 5: .*sampled class"),
        ("@method()\ndef idea(network):\n while True: network.fire(9)", "line 5: .*not ended"),
    ],
)
def test_a_mistake_during_a_run_names_the_line(load, monkeypatch, source, message):
    monkeypatch.setattr("pcnn_desktop.methods.plugin_network.MOST_LABELS", 50)
    load(source)
    with pytest.raises(pcnn.InputError, match=rf"^idea\.py, {message}"):
        labels("idea")


def test_a_plug_in_can_be_cancelled(load):
    def progress(fraction, stage):
        if stage == "Step 3":
            raise Cancelled

    load("@method()\ndef idea(network):\n while True: network.fire(9)")
    with pytest.raises(Cancelled):
        labels("idea", progress=progress)


def with_body(*lines):
    return "@method()\ndef idea(network):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "change", ["network.stimulus = 1 - network.stimulus", "network.stimulus[:] = 1 - network.stimulus"]
)
def test_a_method_can_change_its_stimulus(load, change):
    load(with_body(change, "network.fire(0.5)", "return 2"))
    result = pcnn.segment(SCENE.pixels, method="idea")
    np.testing.assert_array_equal(result.labels, 1 + (SCENE.pixels[..., 0] >= 0.5))
    assert result.runs[0].probe(3, 4, 0).traces[0].stimulus == pytest.approx(1 - SCENE.pixels[3, 4, 0])


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (("network.fire(0.5)", "network.stimulus = 1 - network.stimulus"), "only before the first"),
        (("network.fire(0.5)", "network.stimulus[0] = 1"), "read-only"),
        (("kept = network.stimulus", "network.fire(0.5)", "kept[0] = 1"), "read-only"),
        (("network.stimulus = network.stimulus[1:]",), "the image's shape"),
        (("network.stimulus *= np.nan", "network.fire(0.5)"), "must be finite"),
        (("network.fire(0.5)", "network.weights = np.ones((3, 3))"), "only before the first"),
        (("network.weights[0, 0] = 2",), "read-only"),
        (("network.output = [1, 2]",), "the image's shape"),
        (("network.beta = 1",), "beta"),
        (("network.classes = ()",), "classes"),
        (("network.waiting = 0",), "waiting"),
    ],
)
def test_no_assignment_is_silently_ignored(load, lines, words):
    load(with_body(*lines))
    with pytest.raises(pcnn.InputError, match=words):
        pcnn.segment(SCENE.pixels, method="idea")


def test_a_method_with_no_samples_stretches_all_planes_alike():
    seen = []

    @plugin_kit.method()
    def brightest(network):
        seen.append(network.stimulus.max())
        return 1

    stack = np.arange(400, dtype=np.uint16).reshape(20, 20) * np.array([1, 10], np.uint16)[:, None, None]
    planes = [as_image(each).plane() for each in stack]
    settings = brightest.settings(brightest.settle(planes, brightest.settings({}), silent))
    for plane in planes:
        brightest.apply(plane, {}, settings, silent)
    assert seen == pytest.approx([0.1, 1])


@pytest.mark.parametrize("last", ["0.4, 0.1", "0.4 + 0 * S, 0.1", "0.4, 0.1 + 0 * S"])
def test_arrays_of_one_value_give_what_numbers_do_and_tell_who_fired(load, last):
    load(
        with_body(
            "S = network.stimulus", "assert not network.fired.any() and not network.pulses.any()",
            "network.fire(0.8, 0.05)", "assert network.fire(0.6, 0.1) == network.pulses.sum() > 0",
            "before = network.fired", f"network.fire({last})",
            "assert (network.fired == before ^ network.pulses).all()",
            "assert network.waiting == (~network.fired & (S > 0)).sum()", "return 4",
        )
    )  # fmt: skip
    pixels = SCENE.pixels[..., 0].astype(float)
    pixels[5:9, 5:9] = np.nan
    result = pcnn.segment(pixels, method="idea")
    stimulus, weights = (
        result.runs[0].field("feeding", 0, View.whole(pixels.shape)),
        inverse_square(1.5).matrix,
    )
    frames = driven.single_pass(stimulus, weights, [(0.8, 0.05), (0.6, 0.1), (0.4, 0.1)])
    expected = sum(step * front for step, _, _, front in frames)
    np.testing.assert_array_equal(result.labels, np.where((expected == 0) & ~np.isnan(pixels), 4, expected))
    assert result.output is None


def test_a_lopsided_kernel_with_negative_weights_follows_the_equations(load):
    weights = [[0, 0, 0, 0, -1], [2, 1, 0, 0, -0.5], [0, 0, 1, 0, 0]]
    load(f"@kernel()\ndef idea(): return {weights}")
    run = pcnn.segment(SCENE.pixels, SCENE.truth, "idea").runs[0]
    starts = np.flatnonzero(run.timeline.wave == 0)[:-1]
    steps = zip(run.timeline.threshold[starts, 0], run.record.beta[starts, 0], strict=True)
    frames = list(driven.single_pass(run.field("feeding", 0, View.whole((48, 48))), np.array(weights), steps))
    assert len(frames) == len(run.timeline) - 1 > 5
    for index, (_, linking, _, front) in enumerate(frames):
        np.testing.assert_array_equal(run.arrival == index + 1, front)
        np.testing.assert_allclose(run.field("linking", index, View.whole((48, 48))), linking)


def test_a_free_plug_in_can_be_the_intersecting_cortical_model(load):
    load(
        "@method(free=True)\ndef idea(network):\n"
        "    from scipy.ndimage import correlate\n"
        "    S, T = network.stimulus.copy(), 0\n"
        "    network.stimulus = 0 * S\n"
        "    for _ in range(12):\n"
        "        network.stimulus *= 0.9\n"
        "        network.stimulus += S + correlate(1.0 * network.pulses, network.weights, mode='constant')\n"
        "        network.fire(T)\n"
        "        T = 0.8 * T + 20 * network.pulses\n"
    )
    ours, built_in = pcnn.simulate(SCENE.pixels, "idea"), pcnn.simulate(SCENE.pixels, "icm", steps=12)
    assert ours.pulses[1:].any()
    np.testing.assert_array_equal(ours.pulses, built_in.pulses)


def test_an_image_is_given_for_each_plane_and_exported(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load(with_body("network.output = 1 - network.stimulus"))
    stack = np.stack([SCENE.pixels, SCENE.pixels[::-1]]).astype(np.float32)
    np.testing.assert_allclose(pcnn.segment(stack, method="idea").output, 1 - stack[..., 0], atol=1e-5)
    pcnn.save_image(stack, tmp_path / "a.tif")
    line = "segment a.tif -o out --plugin idea.py --method idea --export output"
    assert cli.main(line.split()) == 0
    np.testing.assert_allclose(pcnn.read_image(tmp_path / "out/a-output.tif").pixels, 1 - stack, atol=1e-5)
