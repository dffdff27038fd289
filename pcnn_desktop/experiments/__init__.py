"""Generated scenes and the experiments of the two papers."""
