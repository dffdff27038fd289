"""Networks that give an image and not labels: image fusion, and the removal of impulse noise."""
