"""What each page of each lesson claims, checked against the run on screen.

A check quotes the words that it stands for, so that the text cannot change without it.
"""

from dataclasses import replace

import numpy as np
from pytest import approx
from scipy import ndimage

import pcnn_desktop as pcnn
from pcnn_desktop.core.view import View
from pcnn_desktop.experiments import focus, stand_ins
from pcnn_desktop.gui.learn.neuron_drawing import NeuronDrawing
from pcnn_desktop.gui.learn.panel import LessonPanel
from pcnn_desktop.render import errors

EIGHT = np.ones((3, 3))
CHECKS = {}


def check(*names):
    def register(function):
        CHECKS.update(dict.fromkeys(names, function))
        return function

    return register


class Reader:
    """One who reads a page, looks at its run, and tries what it suggests."""

    def __init__(self, window, settle, page):
        self.window, self.session, self.page = window, window.session, page
        self.settle = lambda: settle(window)
        self.pixels = self.session.project_image.image.pixels[0]
        self.grey = self.pixels[..., 0]
        self.truth = None if self.session.project_image.truth is None else self.session.project_image.truth[0]
        self.view = View.whole(self.grey.shape)

    def reads(self, *phrases):
        for phrase in phrases:
            assert phrase in self.page.text

    @property
    def run(self):
        return self.session.runner.current.run

    @property
    def accuracy(self):
        return (self.run.labels == self.truth).mean()

    @property
    def derived(self):
        table = self.run.report.derived
        return dict(zip(table.columns, table.rows[0], strict=True))

    def sets(self, name, value):
        """Use the control under the text."""
        self.window.findChild(LessonPanel).form.controls[name].set(value)
        self.settle()

    def edits(self, method=None, **settings):
        method = method or self.page.method
        project = replace(self.session.project, method=method).with_settings(method, **settings)
        self.session.edit("Edit", project)
        self.settle()

    def steps_of(self, row):
        return [frame + 1 for frame in self.run.probe(row, 0, 0).pulses]

    def drawing_at(self, frame):
        """The captions of the neuron's drawing."""
        self.session.seek(frame)
        self.settle()
        drawing = self.window.findChild(NeuronDrawing)
        assert drawing.isVisible()
        return drawing.captions

    def accuracy_of(self, labels, where):
        return (labels == self.truth)[where].mean()

    @property
    def best_fed(self):
        """The class whose layer has the most feeding at each pixel."""
        layers = self.run.layers
        return np.take(
            layers, np.argmax([self.run.field("feeding", 0, self.view, k) for k in layers], axis=0)
        )

    @property
    def objects(self):
        return self.session.outcome.objects.counted.ids.reshape(self.grey.shape)

    def tails(self):
        """The numbers of high-tail and low-tail errors."""
        brightness = errors.class_brightness(self.session.project_image.image, 0, self.truth)
        kinds = errors.error_kinds(self.run.labels, self.truth, brightness)
        return (kinds == errors.HIGH_TAIL).sum(), (kinds == errors.LOW_TAIL).sum()

    def by_step(self, values):
        return [values[self.run.timeline.step == step] for step in (1, 2)]


@check("one-neuron/pulse")
def _(r):
    r.reads("S = 0.6", "starts at 1", "In step 7", "back to 1", "every 7 steps")
    threshold = r.run.probe(0, 0, 0).traces[0].threshold
    assert r.grey.tolist() == [[approx(0.6)]]
    assert threshold[0] == threshold[7] == 1 and threshold[5] > 0.6 > threshold[6]
    assert r.steps_of(0) == [7, 14, 21, 28]
    assert {"S = 0.6", "T = 1", "Silent"} <= {*r.drawing_at(0).values()}
    assert [r.drawing_at(frame)["output"] for frame in (5, 6, 7)] == ["Silent", "It fires", "Silent"]


@check("one-neuron/rhythm")
def _(r):
    r.reads("every 7 steps", "every 9", "until step 18")
    assert r.grey[0, 0] > r.grey[1, 0] > r.grey[2, 0]
    assert [r.steps_of(row) for row in range(3)] == [[7, 14, 21, 28], [9, 18, 27], [18]]


@check("one-neuron/nudge")
def _(r):
    r.reads(
        "In step 7", "0.45 × 1.3 = 0.585", "0.549", "two steps early", "Set β to 0", "bumps in its trace go"
    )
    assert [*r.drawing_at(6).values()] == [
        "S = 0.45",
        "L = 1",
        "U = S(1 + βL) = 0.585",
        "T = 0.549",
        "It fires",
    ]
    assert r.steps_of(1)[0] == 7
    r.sets("beta", 0.0)
    assert r.steps_of(1)[0] == 9 and not np.ptp(r.run.probe(1, 0, 6).traces[0].activity)


@check("autowaves/ring")
def _(r):
    r.reads("Only the bright spot", "never fades", "nothing bounces back")
    pulses = r.run.pulses(r.view)
    assert (pulses[0] == (r.truth == 2)).all()
    assert (pulses.sum(axis=0) == 1).all()
    r.sets("beta", 0.0)
    assert (r.run.pulses(r.view).any(axis=0) == (r.truth == 2)).all()


@check("autowaves/meeting")
def _(r):
    r.reads("both vanish", "exactly once", "falls to zero")
    assert ndimage.label(r.run.pulses(r.view)[3], EIGHT)[1] == 2
    assert (r.run.pulses(r.view).sum(axis=0) == 1).all()
    assert not r.run.timeline.front[-3:].any()


@check("autowaves/rest")
def _(r):
    r.reads("looking at the threshold", "up to 20", "far above any activity", "recharge to 2", "never falls")
    assert r.session.display.field == "threshold"
    assert r.run.field("threshold", 11, r.view)[r.run.step == 11] == approx(20)
    assert max(r.run.field("activity", frame, r.view).max() for frame in range(30)) < 10
    r.sets("recharge", 2.0)
    r.edits(steps=200)
    assert r.run.timeline.front.all()


@check("capture/alone-plain")
def _(r):
    r.reads("from 0.6 to 0.95")
    assert (r.grey[r.truth == 2].min(), r.grey.max()) == approx((0.6, 0.95), abs=0.002)


@check("capture/alone")
def _(r):
    r.reads("no linking", "scattered over 8 steps")
    assert not r.run.wave.any() and len(np.unique(r.run.step[r.truth == 2])) == 8


@check("capture/capture")
def _(r):
    r.reads("β = 0.7", "few brightest", "whole disc fires in step 1", "stops at the edge")
    assert r.page.settings["beta"] == 0.7 and r.run.timeline.front[0] < 0.03 * (r.truth == 2).sum()
    assert ((r.run.step == 1) == (r.truth == 2)).all()


@check("capture/synchrony")
def _(r):
    r.reads("beats as one", "disc every 5 steps", "square every 8", "ring every 10", "Set β to 0", "glitter")
    pulses = r.run.pulses(r.view)
    for number, period in ((2, 5), (3, 8), (4, 10)):
        shares = pulses[:, r.truth == number].mean(axis=1)
        assert set(shares) == {0, 1} and set(np.diff(np.flatnonzero(shares))) == {period}
    assert r.page.loop and pulses.any(axis=(1, 2)).sum() > r.page.seconds  # More than a beat a second.
    r.sets("beta", 0.0)
    assert all(r.run.pulses(r.view)[:, r.truth == number].mean(axis=1).max() < 0.7 for number in (2, 3, 4))


@check("capture/leak")
def _(r):
    r.reads("β = 2", "leaks out of the disc", "most of the picture")
    assert r.page.settings["beta"] == 2 and (r.run.step[r.truth == 1] == 1).mean() > 0.5


@check("two-tails/overlap-plain")
def _(r):
    r.reads("dark border", "grey square", "bright disc")
    assert r.truth.diagonal()[[0, 25, 64]].tolist() == [1, 2, 3]
    assert (np.diff(ndimage.mean(r.grey, r.truth, (1, 2, 3))) > 0.1).all()


@check("two-tails/overlap")
def _(r):
    r.reads("only 80%")
    assert r.accuracy == approx(0.8, abs=0.005)


@check("two-tails/tails")
def _(r):
    r.reads("Orange pixels lie in the high tail", "about as many of each", "trade one kind for the other")
    red, _, blue = bytes.fromhex(errors.ERROR_LEGEND[errors.HIGH_TAIL - 1][1][1:])
    high, low = r.tails()
    assert r.session.display.show_errors and red > 2 * blue and high == approx(low, rel=0.1)
    r.edits(S_mid_3_1=0.55)
    assert r.tails()[0] < high and r.tails()[1] > low


@check("two-tails/safe")
def _(r):
    r.reads("nine in ten of the orange errors go", "blue ones all stay")
    high, low = r.tails()
    r.edits("threshold")
    assert 1 - high / r.tails()[0] == approx(0.9, abs=0.04) and low >= r.tails()[1]


@check("two-tails/augmented")
def _(r):
    r.reads("Four in five of the blue errors go", "98%", "Raise λ to 8")
    _, low = r.tails()
    assert r.accuracy == approx(0.98, abs=0.005)
    r.sets("augmentation", 8.0)
    assert (r.run.labels[r.truth == 2] == 3).mean() > 0.9
    r.edits("safe")
    assert 1 - low / r.tails()[1] == approx(0.8, abs=0.04)


@check("tour/fronts")
def _(r):
    r.reads("now 98% right")
    assert r.accuracy == approx(0.98, abs=0.005)


def _ranges(r):
    return r.grey[r.truth == 1].max(), r.grey[r.truth == 2].min()


@check("perfect/guarantee-plain", "perfect/overlap-plain", "perfect/stepped-plain")
def _(r):
    ground, square = (round(float(each), 2) for each in _ranges(r))
    r.reads(f"ground runs up to {ground}", f"square down to {square}")
    assert ground > square


@check("perfect/guarantee")
def _(r):
    r.reads("single seed")
    assert r.accuracy == 1 and r.run.timeline.front[0] == 1


@check("perfect/overlap")
def _(r):
    r.reads("more than the ground can stand", "seeps out", "0.586")
    assert r.derived["β_min"] > r.derived["β_max"]
    assert (r.run.labels[r.truth == 2] == 2).all() and r.accuracy < 0.99
    assert approx(1 / 0.586 - 1, abs=0.003) == (1 / (1 - 0.586) - 1) / 2


@check("perfect/sparse-plain")
def _(r):
    r.reads("guarantee should hold", "flat 0.45", "4% bright")
    square = r.grey[r.truth == 2]
    assert r.derived["Guarantee"] == "holds" and _ranges(r) == approx((0.55, 0.45), abs=0.002)
    assert (square == 1).mean() == approx(0.04, abs=0.005) and len(np.unique(square)) == 2


@check("perfect/sparse")
def _(r):
    r.reads("Most of the square is lost")
    assert (r.run.labels[r.truth == 2] == 2).mean() < 0.2


@check("perfect/stepped")
def _(r):
    r.reads("every pixel comes out right")
    assert r.accuracy == 1


@check("perfect/discs-plain")
def _(r):
    r.reads("same noise", "sixteen discs")
    assert _ranges(r) == approx((0.9, 0.1), abs=0.002) and ndimage.label(r.truth == 2)[1] == 16


@check("perfect/discs")
def _(r):
    r.reads("boxes, not discs", "over 10%")
    found = r.run.labels == 2
    boxes = [found[box] for box in ndimage.find_objects(ndimage.label(found)[0])]
    assert found.sum() / sum(box.size for box in boxes) > 0.95  # A disc fills 0.79 of its box.
    assert r.accuracy < 0.9


@check("colour/grey")
def _(r):
    r.reads("same mean grey and the same spread", "cuts the noise in half", "Press S")
    for number in (1, 2, 3):
        own = r.grey[r.truth == number]
        assert (own.mean(), own.std()) == approx((r.grey.mean(), r.grey.std()), abs=0.003)
        assert (r.run.labels[r.truth == number] == 2).mean() == approx(0.5, abs=0.05)
    assert r.window.commands["show-result"].shortcut() == "S"


@check("colour/channels")
def _(r):
    r.reads("disc is brightest in red, the square in green, and the border in blue", "Press C")
    means = np.array([r.pixels[r.truth == number].mean(axis=0) for number in (3, 2, 1)])
    assert means.argmax(axis=0).tolist() == [0, 1, 2]
    assert r.window.commands["next-channel"].shortcut() == "C"


@check("colour/agree")
def _(r):
    r.reads("lowers the thresholds and raises β", "97%")
    assert r.run.report.chosen["deviations"] < 3.5 and r.run.report.chosen["gain"] > 1
    assert r.accuracy == approx(0.97, abs=0.005)


def linking_from(fired):
    return ndimage.convolve(1.0 * fired, [[0.5, 1, 0.5], [1, 0, 1], [0.5, 1, 0.5]], mode="constant")


@check("energy/downhill-plain")
def _(r):
    r.reads("bright discs in step 1", "dim ones in step 2")
    assert (r.run.step[r.truth == 3] == 1).mean() > 0.9 and (r.run.step[r.truth == 2] == 2).mean() > 0.9


@check("energy/downhill")
def _(r):
    r.reads("falls with every wave", "no waiting neuron has U > T", "a line of its own")
    for step in (1, 2):
        *_, threshold, beta = r.run.report.derived.rows[step - 1]
        linking = beta * linking_from(r.run.step == step)
        waiting = r.run.step > step
        assert (r.grey * (1 + linking) <= threshold * (1 + 1e-6))[waiting].all()
    assert all(len(step) > 3 and (np.diff(step) < 0).all() for step in r.by_step(r.run.energy().total))


@check("energy/bargain")
def _(r):
    r.reads("after the seeds, it only rises", "falls faster", "end of step 1", "bright pixel has company")
    for cost, reward in zip(r.by_step(r.run.energy().data), r.by_step(r.run.energy().linking), strict=True):
        assert (np.diff(cost) > 0).all() and (np.diff(reward) < -np.diff(cost)).all()
    assert r.session.cursor == r.run.timeline.frames_of(1)[-1] and r.session.display.field == "energy"
    lowest = np.nanargmin(r.run.field("energy", r.session.cursor, r.view))
    assert r.grey.flat[lowest] > 0.8 and ndimage.binary_erosion(r.run.step == 1, EIGHT).flat[lowest]


@check("energy/bayes")
def _(r):
    r.reads("gives up a little likelihood for more prior", "posterior climbs", "wave in which each pixel")
    assert r.session.display.field == "arrival"
    assert r.window.commands["bayesian"].isChecked()
    energy = r.run.energy()
    for likelihood, posterior in zip(r.by_step(-energy.data), r.by_step(-energy.total), strict=True):
        assert (np.diff(likelihood) < 0).all() and (np.diff(posterior) > 0).all()


@check("energy/nearest")
def _(r):
    r.reads("one more pulse can lower E", "every waiting neuron fired in step 2", "would end lower still")
    assert r.session.cursor == r.run.timeline.frames_of(2)[-1]
    *_, threshold, beta = r.run.report.derived.rows[1]

    def energy(fired):
        return (threshold / r.grey - 1 - beta * linking_from(fired))[fired].sum()

    assert energy(r.run.step == 2) == approx(r.run.energy().total[r.session.cursor], rel=1e-4)
    assert energy(r.run.step >= 2) < energy(r.run.step == 2)
    assert (threshold / r.grey - 1 - 2 * beta * linking_from(r.run.step == 2) < 0)[r.run.step > 2].any()


@check("grey-correlation/links-plain", "grey-correlation/stopping-plain")
def _(r):
    assert not r.session.project_image.marks and ndimage.label(r.truth == 2)[1] == (
        1 if "One grain" in r.page.title else 36
    )


@check("grey-correlation/links")
def _(r):
    r.reads(
        "just outside the grain", "under a tenth", "β = 1 cannot pull it in", "Set c to 0", "grain swells"
    )
    r.reads("Three neighbours pulse")
    pin = r.session.display.pins[0]
    weights = {1: [], 2: []}
    for each in r.run.probe(*pin, r.session.frame).neighbours:
        weights[1 + each.pulsing].append(each.weight)
    assert len(weights[2]) == 3 and r.drawing_at(r.page.frame)["output"] == "Silent"
    assert r.truth[pin] == r.run.labels[pin] == 1 and max(weights[2]) < min(weights[1]) / 10
    assert r.page.settings["beta"] == 1 and r.accuracy == 1
    r.sets("correlation", 0.0)
    assert r.run.labels[pin] == 2 and (r.run.labels == 2).sum() > 1.2 * (r.truth == 2).sum()


@check("grey-correlation/stopping")
def _(r):
    r.reads("variance within the two sides, over the variance between them", "lowest wins")
    criterion = r.run.report.criterion
    within = sum(r.grey[r.run.labels == side].var() * (r.run.labels == side).mean() for side in (1, 2))
    assert criterion.chosen == np.nanargmin(criterion.values) + 1
    assert criterion.values[criterion.chosen - 1] == approx(within / (r.grey.var() - within), rel=1e-3)


@check("grey-correlation/lamp-plain")
def _(r):
    r.reads("table at the top is brighter than the grains at the bottom")
    assert r.grey[:8][r.truth[:8] == 1].mean() > r.grey[-32:][r.truth[-32:] == 2].mean()


@check("grey-correlation/lamp")
def _(r):
    r.reads("either loses the lowest grains or floods the top")
    assert np.median(r.run.step[:32][r.truth[:32] == 1]) < r.run.step[-32:][r.truth[-32:] == 2].min()


@check("grey-correlation/flatten")
def _(r):
    r.reads("All 36 grains come out whole", "no samples")
    assert ndimage.label(r.run.labels == 2, EIGHT)[1] == 36 and r.accuracy > 0.995
    assert r.session.outcome.result.recipe.settings["enhancement"] == "auto"


@check("real-pictures/failure-plain")
def _(r):
    r.reads("sky, houses, land and a road")
    assert [each.name for each in r.session.project.classes] == ["Sky", "Building", "Land", "Road"]


@check("real-pictures/failure")
def _(r):
    r.reads("as published", "the sky always fires, and first", "a quarter")
    r.reads("houses should be orange", "green land and the pink road")
    assert [each.colour.lower() for each in r.session.project.classes[1:]] == [
        "#e69f00",
        "#009e73",
        "#cc79a7",
    ]
    assert min((r.run.labels[r.truth == 2] == number).mean() for number in (3, 4)) > 0.25
    for other in (stand_ins.street(seed=seed) for seed in range(4)):
        run = pcnn.segment(other.image, other.samples, method="augmented", cap=False).runs[0]
        assert (run.step[other.truth == stand_ins.SKY] == 1).mean() > 0.99
    assert r.page.settings["cap"] is False and 0.72 < r.accuracy < 0.78
    assert (r.run.labels[r.truth == 1] == 1).mean() > 0.99 and (r.run.labels[r.truth == 2] == 2).mean() < 0.02


@check("real-pictures/humps")
def _(r):
    r.reads("rescues one house", "One Gaussian fits neither hump", "brick house is lost")
    assert (r.run.labels[:, 128:][r.truth[:, 128:] == 2] == 2).mean() > 0.8
    road = r.grey[r.session.project_image.samples(0) == 4]
    assert (abs(road - road.mean()) < road.std() / 3).mean() < 0.13  # A Gaussian has 0.26 there.
    assert (r.run.labels[:, :128][r.truth[:, :128] == 2] == 2).mean() < 0.05


@check("real-pictures/competition")
def _(r):
    r.reads(
        "layer of neurons for each class",
        "Fronts spread from the strokes",
        "over 95%",
        "feeding does nearly all",
    )
    assert r.run.layers == (1, 2, 3, 4) and len(r.run.timeline) > 10
    assert ((r.run.arrival == 1) == (r.session.project_image.samples(0) > 0)).all()
    assert r.accuracy > 0.95 and r.accuracy_of(r.best_fed, ...) > 0.95


@check("real-pictures/yours-plain")
def _(r):
    r.reads("No threshold would part them")
    samples = r.session.project_image.samples(0)
    for channel in np.moveaxis(r.pixels, 2, 0):
        table, cup = (np.percentile(channel[samples == number], (5, 95)) for number in (1, 2))
        assert table[0] < cup[1] and cup[0] < table[1]


@check("real-pictures/yours")
def _(r):
    r.reads("press 1, 2 or 3 for the table, the cup or the coffee", "stroke always wins", "Press U")
    assert [each.name for each in r.session.project.classes] == ["Table", "Cup and saucer", "Coffee"]
    samples = r.session.project_image.samples(0)
    assert r.session.display.tool == "brush" and (r.run.labels == samples)[samples > 0].all()
    assert r.window.commands["show-uncertainty"].shortcut() == "U" and r.run.uncertainty(r.view).any()


def _unsampled_branches(r):
    """The purple parts of the four branches that have one trunk and no stroke."""
    purple = (r.truth > 1) & (abs(np.arange(r.grey.shape[1]) - 127.5) < 80)
    branches, _ = ndimage.label(purple)
    return purple & ~np.isin(branches, branches[r.session.project_image.samples(0) > 1])


@check("competition/looks-plain")
def _(r):
    r.reads("artery is red", "vein is blue", "all the same purple")
    artery, vein = (r.pixels[_unsampled_branches(r) & (r.truth == k)].mean(axis=0) for k in (2, 3))
    assert artery == approx(vein, abs=0.005) and artery[0] == approx(artery[2], abs=0.005)
    assert r.pixels[90, [14, -14]].argmax(axis=1).tolist() == [0, 2] and r.truth[90, 14] == 2


@check("competition/looks")
def _(r):
    r.reads("one branch of each", "no linking", "trunks come out right", "over a quarter")
    assert ndimage.label(_unsampled_branches(r))[1] == 4 and (r.run.labels == r.best_fed).mean() > 0.999
    assert r.accuracy_of(r.run.labels, np.s_[:, np.r_[8:20, -20:-8]]) > 0.99
    assert r.accuracy_of(r.run.labels, _unsampled_branches(r)) < 0.75


@check("competition/race")
def _(r):
    r.reads("race out from the trunks", "still in doubt", "over 95%", "lowest branch two fronts meet")
    branches = _unsampled_branches(r)
    assert r.accuracy_of(r.best_fed, branches) < 0.85 < 0.95 < r.accuracy_of(r.run.labels, branches)
    rows, columns = np.nonzero(branches & (r.truth == 2))
    assert np.corrcoef(columns, r.run.arrival[rows, columns])[0, 1] > 0.7
    shared = r.run.labels[r.truth == 0]
    assert min((shared == 2).mean(), (shared == 3).mean()) > 0.2


@check("objects/clumps-plain")
def _(r):
    middles = ndimage.label(ndimage.gaussian_filter(r.grey, 2) > 0.8)[1]
    assert middles == 14


@check("objects/clumps")
def _(r):
    r.reads("over 99%", "you get 5")
    assert r.accuracy > 0.99 and r.objects.max() == 5
    assert r.window.canvas.picture.legend[0][0] == "Cell: 5 objects"


@check("objects/cores")
def _(r):
    r.reads("on the cells alone", "each cell a core, with F = 1", "at most ½", "too little to fire unaided")
    feeding = r.run.field("feeding", 0, r.view)
    assert r.session.display.field == "feeding" and (np.isnan(feeding) == (r.truth == 1)).mean() > 0.99
    assert ndimage.label(feeding == 1, EIGHT)[1] == 14
    assert feeding[feeding < 1].max() <= 0.5 <= r.run.timeline.threshold.min()


@check("objects/fronts")
def _(r):
    r.reads(
        "cores fire first", "a number of its own", "takes that front's number", "from the middle outwards"
    )
    cores = r.run.field("feeding", 0, r.view) == 1
    assert ((r.run.arrival == 1) == cores).all() and len(np.unique(r.run.labels[cores])) == 14
    for pixel in np.argwhere(r.run.arrival > 1)[::200]:
        source = r.run.capture_chain(*pixel, len(r.run.timeline) - 1)[-1]
        assert cores[source] and r.run.labels[source] == r.run.labels[*pixel]
    fired = r.run.arrival > 0
    assert np.corrcoef(ndimage.distance_transform_edt(~cores)[fired], r.run.arrival[fired])[0, 1] > 0.8


@check("objects/count")
def _(r):
    r.reads("14 objects", "Not one pixel has changed its class", "press Y and then K")
    assert r.window.canvas.picture.legend[0][0] == "Cell: 14 objects"
    assert [r.window.commands[name].shortcut() for name in ("object-layer", "play")] == ["Y", "K"]
    labels = r.session.outcome.labels
    r.edits(split_touching=False)
    assert (r.session.outcome.labels == labels).all()


def _pair(pixels):
    """The left picture and the right one."""
    width = (pixels.shape[1] - focus.GAP) // 2
    return np.array([pixels[:, :width], pixels[:, -width:]])


@check("fusion/photographs")
def _(r):
    r.reads("left is sharp at the top, and the right at the bottom")
    for (sharp, blurred), rows in ((_pair(r.grey), np.s_[:140]), (_pair(r.grey)[::-1], np.s_[150:])):
        assert (sharp == focus.sharp_coins())[rows].all()
        assert np.diff(blurred[rows]).std() < np.diff(sharp[rows]).std() / 2


@check("fusion/pulses")
def _(r):
    r.reads("one pixel in each", "sharp, it fires 16 times", "blurred, it fires 5 times")
    counts = _pair(r.run.pulses(r.view).sum(axis=0))
    maps = pcnn.firing_maps(list(_pair(focus.photographs().pixels))).pixels[..., 0]
    assert (counts == maps).mean() > 0.999
    left, right = r.session.display.pins
    assert right == (left[0], left[1] + counts.shape[2] + focus.GAP) and counts[:, *left].tolist() == [16, 5]
    r.edits(beta=0.0)  # The next page says that linking adds little.
    assert (np.greater(*_pair(r.run.pulses(r.view).sum(axis=0))) == np.greater(*counts)).mean() > 0.95


@check("fusion/counts")
def _(r):
    r.reads("orange if the left copy fired more", "blue if the right", "grey band both are sharp")
    left, right = pcnn.firing_maps(list(_pair(focus.photographs().pixels))).pixels[..., 0].astype(int)
    warmth = np.sign(r.pixels[..., 0] - r.pixels[..., 2])
    assert (warmth == np.sign(left - right)).all()
    assert (warmth[:130] == 1).mean() > 0.99 and (warmth[160:] == -1).mean() > 0.99
    assert (warmth[140:150] == 0).mean() > 0.5


@check("fusion/fused")
def _(r):
    command = r.window.commands.records["fuse"]
    r.reads("left is the plain mean", "under a fifth", "Fuse images, in the File menu")
    assert command.menu.startswith("File/") and command.text == "Fuse images…"
    inputs, (mean, fused) = _pair(focus.photographs().pixels), _pair(r.grey)
    sharp = focus.sharp_coins()[focus.CLOSE_UP]
    assert np.allclose(mean, inputs.mean(axis=0)[*focus.CLOSE_UP, 0])
    assert (fused == pcnn.fuse(list(inputs)).pixels[0, *focus.CLOSE_UP, 0]).all()
    assert np.linalg.norm(fused - sharp) < np.linalg.norm(mean - sharp) / 5
