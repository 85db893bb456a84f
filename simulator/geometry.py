"""Vectors and rotations, many at a time. The last axis is (right, forward, up)."""

import numpy as np
from numpy.typing import ArrayLike

from .curves import Array

RIGHT, FORWARD, UP = np.eye(3)


def dot(a: Array, b: Array) -> Array:
    """Keeps the last axis, so that the result scales vectors."""
    return np.einsum("...i,...i->...", a, b)[..., None]


def unit(vector: Array) -> Array:
    return vector / np.sqrt(dot(vector, vector) + 1e-18)


def turn(axis: int, radians: ArrayLike) -> Array:
    """(..., 3, 3) right-handed rotations about one coordinate axis."""
    cos, sin = np.cos(radians), np.sin(radians)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(cos), 3, 3))
    matrix[..., axis, axis] = 1.0
    matrix[..., i, i] = matrix[..., j, j] = cos
    matrix[..., i, j], matrix[..., j, i] = -sin, sin
    return matrix


def apply(rotation: Array, vector: Array) -> Array:
    return np.einsum("...ij,...j->...i", rotation, vector)
