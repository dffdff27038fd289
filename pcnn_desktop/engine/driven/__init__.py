"""The network that a plug-in drives, with S, T and β for each neuron, and weights of either sign."""
