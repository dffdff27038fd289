"""An example plug-in. Copy it, change it, and reload it. Each function becomes a method of its own name."""

import numpy as np

from pcnn_desktop.methods.plugin_kit import Parameter, kernel, linking_rule, method


@kernel(Parameter("reach", "Reach", int, 3, "How many pixels a pulse travels along its row.", low=1, high=10))
def along_rows(reach):
    """Links far along the rows and little across them, for streaks and layers."""
    weights = np.zeros((3, 2 * reach + 1))
    weights[1, :] = 1
    weights[:, reach] = 0.5
    return weights


@linking_rule(Parameter("width", "Width", float, 0.3, "How unlike a neighbour may be.", low=0.01, high=1))
def like_neighbours(near, width):
    """A pulse counts for less the more its pixel differs, so fronts slow down at edges."""
    likeness = np.exp(-(((near.stimulus - near.own) / width) ** 2))
    return (near.weights * near.pulses * likeness).sum(axis=0)


@method(Parameter("beta", "Linking", float, 0.15, "The strength of linking.", low=0, high=1, symbol="β"))
def halving(network, beta):
    """Halves the threshold in each step, until nine neurons in ten have fired."""
    threshold, neurons = 0.75 * np.nanmax(network.stimulus), network.waiting
    while network.waiting > neurons / 10:
        network.fire(threshold, beta)
        threshold /= 2
    return network.steps + 1


@method(Parameter("beta", "Linking", float, 0.2, "The strength of linking.", high=1, symbol="β"), free=True)
def pulse_counts(network, beta):
    """Runs freely, with near neighbours that excite and far ones that inhibit. Its image is the counts."""
    network.weights = np.pad(np.ones((3, 3)), 1, constant_values=-0.4)
    threshold, counts = np.ones(network.stimulus.shape), 0
    for _ in range(40):
        network.fire(threshold, beta)
        threshold = 0.85 * threshold + 0.5 * network.pulses
        counts += network.pulses
    network.output = counts
