"""The method's tuning, each number with its reason.

None was chosen on the held-out sets of docs/benchmarks.md. Those under "Applying" decide the labels of
models that users have saved, and so must stay. The others shape only what is fitted from now on.
"""

# Fitting: the examples

EXAMPLES = 2400
"""Sampled pixels that are learned from. Neighbours in a stroke are so alike that more add only time."""
FEWEST_EXAMPLES_A_CLASS = 200
"""So that each of many classes still shows its spread."""
POPULATION = 5000
"""Pixels that stand for the sampled planes. A class that covers 1% still has 50."""
SHIFTS, SHIFTED_PIXELS = 48, 24
"""The strokes are moved to this many random places, to see how far their mean features vary by chance."""
BORDER_BLEND = 0.74
"""How much of its coarse surroundings an example borrows. At a straight border it would be a half."""
BORDER_ONSET = 1.9
"""Borrowing starts at a random level up to this many times the top one, so half the examples have none."""
GAIN_SPREAD, OFFSET_SPREAD, TINT_SPREAD = 0.2, 0.25, 0.45
"""The drift that exposure matching may leave: in the gain's logarithm, and in deviations of the plane."""
FOCUS_SPREAD = 0.4
"""The same for texture alone, which changes with focus and noise and is not matched at all."""
DRIFT_OF_STROKES = 0.15
"""The share of that drift which strokes get. They are for their own plane too, and a mask only for others."""
STAIN_SPREAD = (0.18, 0.4)
"""The same for the strength of a hue, for strokes and for a mask. It is what differs most between slides."""
FULL_MASK = (0.5, 0.9)
"""Between these shares of sampled pixels, samples change from strokes into a mask of the whole plane."""

# Fitting: the metric

USUAL_FEATURE_SIZE, MASK_FEATURE_SIZE = 4.0, 6.0
"""Coarse features mislead from a few strokes, and help once a mask has shown them in every setting."""
FEATURE_SIZE_POWER = 0.35
"""Lets the control, from 1 to 32, go from nearly only the finest level to nearly only the coarsest."""
HUE_WEIGHT, MINOR_COMPONENT_WEIGHT = 1.2, 0.6
"""Hue changes less with the light than lightness does. Components past the third are mostly noise."""
CONTRAST_LEVELS, CONTRAST_SPAN, CONTRAST_WEIGHT = 3, 3, 0.85
"""Each of the finest levels less the one this far above: what stays the same under uneven light."""
CHANCE_WEIGHT = 4.5
"""How many times the chance variance of a class's mean is added to its own, which strokes understate."""
CHANCE_PIXELS = 60
"""A class of so many pixels gets half of that. The chance variance of a single pixel is the plane's own."""
LEAST_VARIANCE = 0.1
"""Of its kind's largest. A coarse level that barely varies within a plane may still vary between planes."""
SEPARABILITY_POWER = 0.6
"""At 0.5 a feature would weigh as its ratio of deviations between and within the classes."""
KERNEL_WIDTH, MASK_KERNEL_WIDTH = 1.9, 1.4
"""In deviations of the examples. Strokes need a wider kernel, to reach what they did not touch."""
THIN_RATIO = 0.65
"""The Fisher ratio of the finest local features at which classes count as half thin. Vessels have 1."""
THIN_CONTRAST = (0.15, 0.4)
"""Local contrast holds a tenth of the difference in colour for a disc 20 pixels wide, and most for a line."""
ENOUGH_EXAMPLES = 300
"""Of a class. Past this many, more pixels are longer strokes and not more of them."""
SIZE_EXPONENT = 0.78
"""A class weighs as its estimated area to this power. Strokes show no borders, so at 0 small ones swell."""
LEAST_AREA = 50
"""In points of the population. It keeps a voice for a class that is found nowhere yet."""

# Fitting: how the classes lie, and reach

COMPACT_PIECES = (1.5, 3)
"""A photograph's object is one or two pieces. From three on, a class is scattered, as nuclei are."""
SOLID_RADIUS, SOLID_LOSS = 6, (0.06, 0.12)
"""Pooled over 6 points of the grid, a solid class loses under 6% of itself, and a web over 12%."""
TEXTURE_SHARE = (0.15, 0.5)
"""The metric's share of texture: stains and nuclei stay under the first, and steels pass the second."""
STRONGEST_REACH = 0.9
"""Just under 1, from which an unmarked twin of a marked object is lost."""
OVERTURNED, LEAST_REACH_GATE = (0.025, 0.06), 0.05
"""Reach that overturns this much sure evidence is removing unmarked objects, and is nearly turned off."""
POOR_EVIDENCE_TOLL, EDGE_TOLL = 10, 2
"""A step costs 1 on a class's own ground, 11 on another's, and more by the square of an edge's strength."""
NEAR_DISTANCE = 6
"""d₀, within which a sample is simply near. Without it the logarithm would draw a halo round each stroke."""
AREA_POWER = 0.4
"""A region's radius grows as about this power of its area, and so may its distance from its strokes."""
CERTAIN_LEAD = 0.93
"""Evidence as sure as a sample's own, which therefore sends out a front as a stroke does."""
MOST_LOST = 1.2
"""Just over a certain lead, so that distance cannot do more than overturn one."""

# Fitting: which classes are lines

LINE_POINTS = 2000
"""Pixels among which a class is sought. Cracks that cover 1% still have 20."""
LINES_AREA = 0.45
"""A class that covers more of a plane is the ground between lines, if anything."""
PROMINENT = 0.35
"""Of the mean size of the local contrast. A class that stands out by less lies along edges, not ridges."""
CHORD, CHORD_POINTS = 16, (8, 48)
"""A class's chords are followed this many pixels each way, from a few of its points and then from more."""
SOLID, SLENDER = 2.3, (3.2, 4)
"""Ratios of the longest chord to the shortest. Nuclei have under 3, rods about 3.3, and vessels over 4."""

# Fitting: corrections

SURE_LEAD = 0.3
"""A sample whose class leads by this much was right already, and changes nothing."""
MISSED_SHARE = 0.1
"""A stroke is a correction if this share of it was not sure. Less is noise, or the brush's edge."""
CORRECTION_SHARE = 0.25
"""The least share of its class's examples that a correction has, however much was painted before."""
ALIKE = (0.5, 0.97)
"""Between these likenesses to a correction, a pixel anywhere takes from none to all of ALIKE_CHANGE."""
ALIKE_CHANGE = 0.9
"""The share of a fresh fit's change that is trusted far from the stroke. More brings setbacks."""
MOST_TURNED = 0.075
"""Of a class, times the number of classes. If all of that were wrong, the mean IoU would lose about 0.1."""
SMALLEST_CLASS, INSISTENCE = 0.15, 1.0
"""A class that is all but missing must be able to grow, and so must one that is corrected time after time."""
FRONT_LENGTH = (30, 70)
"""The steps of the grid over which a correction's front fades, from scattered classes to compact ones."""
FRONT_TOLL, FRONT_LIKENESS = 10, 0.7
"""A step costs up to 10 more on ground that is less like the correction than this, as it does for reach."""
FRONT_ROOM = 0.2
"""Of the d² from a correction to its class's earlier examples: the least that its front takes as like it."""
SCATTERED = 0.25
"""Classes that are more compact than this get no such room, which would flood a photograph's ground."""
FRONT_CORE = 0.8
"""The corrected region is where the front is this strong, and this share of it gets the lead below."""
CORRECTED_LEAD = 0.6
"""The lead that a corrected region is given: enough to outlast pooling with its surroundings."""
KEPT_PIXELS, MOST_KEPT_PIXELS = 16, 1000
"""So many of a correction's own pixels stay as examples, since the population may hold none like them."""
SAMPLE_WEIGHT = 0.1
"""The weight of the samples beside the result so far, which the user has accepted by leaving it alone."""
TUNING_STEP = 0.25
"""How far the automatic controls move towards those of a fresh fit at each correction."""

# Flagging a plane as unlike the sampled ones

UNLIKE_REMOTENESS, LEAST_REMOTENESS = 2.0, 0.34
"""Other fields of a plate lie up to 1.6 times as far from the examples. A plain one sets too low a bar."""
UNLIKE_GAIN, UNLIKE_NOISE = 2.25, 3.5
"""A gain near the limit of matching, and more noise or less than a change of focus or camera explains."""

# Applying: the evidence

DIMENSIONS = 24
"""Of the metric's space. More changed no score, and each costs time at every pixel."""
FARTHEST = 30
"""In kernel widths. Points are clipped here, so that a hot pixel cannot overflow a distance."""
CENTRES, FEWEST_CENTRES_A_CLASS = 144, 12
"""The time for a pixel grows with the centres, and the scores stop growing at about this many."""
RIDGE = 5e-5
"""Just enough to keep the votes of near-equal centres from cancelling."""
ADOPTED = 2000
"""A plane's own surer pixels that join the examples: about as many as there are of those."""
DOUBTFUL_SHARE, LEAST_LEAD = 0.2, 0.05
"""The least sure fifth of a class lies at its borders, and is not adopted. Nor is a near tie."""
ADOPTED_WEIGHT = 1.5
"""Beside 1 for the samples. The adopted pixels are less sure, but cover the whole class."""
ADOPTED_AREA, ADOPTED_FEW = 8, 20
"""A class gains at most 8 times its area, and little from under 20 points, so a stray error cannot grow."""
TRUSTED_LEAD = {4: 0.0, 2: 0.25, 1: 0.0}
"""For each stride, the lead under which an interpolated value is computed afresh. Borders settle at 2."""
STANDS_OUT = 20
"""A pixel stands out from the grain once its d² is this many times the median."""

# Applying: the network. Numba's cache does not see this file, so feeding.py and links.py keep their own.

BETA, COMPACT_BETA = 2.5, 1.5
"""Half a ring of neighbours overturns odds of 2 to 1, or 3 to 1 for solid classes, which have no specks."""
RADIUS, TEXTURE_RADIUS, COMPACT_RADIUS = 4, 6, 3
"""Of pooling. 4 pixels quell noise, texture needs its grain's size, and solid classes 3 grid steps."""
THICK_SLICES = (4, 16)
"""From this many pixels between slices to this, the tuning goes from that of a volume to that of a plane."""
VOLUME_SMOOTHING = 2
"""Multiplies β and ν in a volume, which pools over RADIUS alone: a wider ball swamps the smaller classes."""
LENIENCE, TEXTURE_LENIENCE = 2.5, 10
"""ν. Colour places a border, unless the classes differ in texture and their colours overlap."""
THIN_POOLING = 0.5
"""Radius and lenience are halved for thin classes, which pooling would thicken or break."""
STEPS = 24
"""Enough for sure regions to spread before doubtful ones fire. Each step is a pass over the pixels."""
FIRST_THRESHOLD = 0.99
"""Only a sample's feeding is above this, so the samples fire first."""
SAMPLE_EVIDENCE = 2.0
"""Twice a certain lead, so that pooling carries a sample to its neighbours."""

# Applying: lines

STRAIGHT, ON_CREST = {2: 1.2, 3: 2.5}, {2: 0.6, 3: 0.65}
"""For each number of axes, what makes a line neuron ready. With 26 neighbours, noise would join up sooner."""
LINE_WAVES = 60
"""How far a front runs. With the ridges' own windows, that stays within the margin of a tile."""
SEED_LEAD = 0.2
"""A front starts where its class leads by this much. From less, it would grow specks into pieces."""
LINE_LENIENCE = 20
"""Multiplies ν on a plane with lines, whose faint parts have nearly the colour of the ground."""
ON_LINE, OFF_LINE = {2: 1.8, 3: 3.0}, 0.25
"""Where its line neuron fires, a class gains enough to outlast linking and colour. Elsewhere it loses."""
FLANK, LOW_PEAK = 0.5, 0.3
"""It loses up to this much more on a ridge's flank, unless the ridge is low beside the sampled ones."""

# Applying: the background and the scale of storage

GAINS = (0.4, 2.5)
"""The least and the greatest gain that is undone."""
BACKGROUND_END = (0.03, 0.15)
"""The quantiles of lightness, from either end, that are background even if objects cover most of a plane."""
GAP_SHARES = (0.25, 0.06)
"""Those quantiles are also tried scaled by these, to find the gaps in a plane that is nearly covered."""
QUIET_QUANTILE = 0.1
"""The quantile of roughness that is only noise."""
NO_NOISE = 1e-4
"""Less roughness than this means clipped or drawn values, whose noise says nothing."""
SAME_LEVEL = 0.03
"""The share of the contrast by which a background's level varies with the halos of its objects."""
SAME_GAIN = 0.07
"""The error in the logarithm of a gain that is measured from a few thousand points."""
FLAT_BACKGROUND = 0.03
"""A true background spans less than this share of the contrast between the quantiles of BACKGROUND_END."""
BEYOND_DRIFT = 3.3
"""More than any gain that exposure matching undoes, and less than the factor 4 from 8 bits to 10."""
BEYOND_TREATMENT = (1 / 100, 12)
"""An empty field or a strong stain changes the contrast by less. This decides only on a pure black ground."""
BLACK_LEVEL = 0.01
"""A dark level under this share of the contrast was subtracted or clipped, and so says nothing."""

# Applying: the search for an exposure

PALETTE_MODES, PALETTE_ROUNDS = 24, 16
"""Gaussians shared among the classes, and rounds to fit them: enough for a halo beside each main colour."""
PALETTE_NOISE = 0.004
"""Added to every colour, so that a plane with no noise of its own still has a likelihood."""
START_GAINS = (1, 0.75, 1.33)
"""The likelihood has several peaks, and a climb finds the right one from within about a fifth of it."""
MATCH_ROUNDS, MATCH_SETTLED, SHARES_SETTLED = 16, 0.001, 0.01
"""A climb ends once a round moves no colour by this share of the contrast, and no share by a hundredth."""
STRAY_DENSITY = -2.0
"""The log density, for each component, of what belongs to no class, such as a scale bar."""
KEPT_SHARES = 0.3
"""The part of the class shares that stays as in the sampled planes, so that no class dies out in a climb."""
SHIFT_COST, SMALL_SHIFT, RARITY_COST = 0.7, 0.25, 0.1
"""In log likelihood. A field of one class fits any class, so the nearer and commoner one must win."""
LIKE_CONTRAST = 2
"""A contrast that differs more than this has lost or gained a class, and does not tell the gain."""
ALONE_SHARE = 0.98
"""A class with this share is alone in its field."""
LOST_SHARE, RARE_SHARE = 0.1, 0.02
"""A class is lost if it keeps under a tenth of its share, unless it was so rare that it may be absent."""
CLOSE_FIT, CLOSE_MISFIT = 0.15, 0.3
"""In log likelihood. Two fits are alike within this, which is wider when the palette suits neither."""
