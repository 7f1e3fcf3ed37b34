"""Walks packets and blocks through a network, knowing only what their trace says.

It is written from docs/trace-format.md and takes nothing from the simulator, so that the two
agree only if both are right.
"""
