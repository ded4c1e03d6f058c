"""Holds a kernel against its own function, as CPython runs it."""

import warnings

import numpy as np
import pytest

ERRORS = (IndexError, ZeroDivisionError, ValueError, OverflowError, AssertionError)


def run_in_python(kernel, grid, arguments):
    """Returns the kinds of error that items raise."""
    raised = set()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for item in np.ndindex(grid):
            try:
                kernel.function(*item, *arguments)
            except ERRORS as error:
                raised.add(type(error))
    return tuple(raised)


def agrees(kernel, grid, *arguments, tolerance=0.0):
    """Returns False if both raise the same."""
    copies = {id(one): one.copy(order="K") for one in arguments if isinstance(one, np.ndarray)}
    expected = [copies.get(id(one), one) for one in arguments]
    if raised := run_in_python(kernel, grid, expected):
        with pytest.raises(raised):
            kernel[grid](*arguments)
        return False
    kernel[grid](*arguments)
    for got, wanted in zip(arguments, expected, strict=True):
        if tolerance:
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, wanted)
    return True
