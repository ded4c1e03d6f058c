"""OpenCV's stock Haar and LBP models. Each file carries its licence."""

import os
from pathlib import Path

#: Their folder. It ends in a separator, as `cv2.data.haarcascades` does.
haarcascades: str = str(Path(__file__).parent) + os.sep
