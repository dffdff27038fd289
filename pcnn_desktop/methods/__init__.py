"""One module for each way of setting the network's parameters."""
