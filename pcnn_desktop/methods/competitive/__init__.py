"""The competitive network: a layer of neurons for each class, fed by what it learned from the samples."""

from pcnn_desktop.methods.competitive.method import Competitive

METHOD = Competitive()
