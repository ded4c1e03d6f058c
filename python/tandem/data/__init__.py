"""OpenCV's stock Haar and LBP models. Their licences are in their comments, and in the file LICENCES."""

import os
from pathlib import Path

#: Their folder. It ends in a separator, as `cv2.data.haarcascades` does.
haarcascades: str = str(Path(__file__).parent) + os.sep
