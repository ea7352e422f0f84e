"""`python app.py` opens the page, here or on a Hugging Face Space. It takes the options of `locans serve`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "app"))  # a Space installs only requirements.txt

from locans.cli import site_from

site = site_from(sys.argv[1:] if __name__ == "__main__" else [])
demo = site.demo

if __name__ == "__main__":
    site.launch()
