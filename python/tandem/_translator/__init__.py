"""Turns a Python function into the text of a kernel, and finds what that touches.

It runs once for each set of shapes, and follows the range of every integer through the function. That proves indices
right and gives the footprints. The text has no shape in it, so most shapes share their compiled code.
"""

from .arguments import ArraySpec, NumberSpec, Settings
from .source import KernelError, Scope
from .translation import Translation, merging_text, translate

__all__ = ["ArraySpec", "KernelError", "NumberSpec", "Scope", "Settings", "Translation", "merging_text", "translate"]
