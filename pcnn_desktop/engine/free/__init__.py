"""Networks whose neurons recharge and fire again: their description, kernels, record and replay."""
