"""Fits of fields under a prior, on simulators that the method was not tuned on."""
