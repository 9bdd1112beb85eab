"""Where the Snakefile, profiles and templates are: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "profiles"
TEMPLATES = ROOT / "templates"
# In a wheel it has another name, as the Snakefile would take a config.yaml beside it for the user's.
SETTINGS = ROOT / ("settings.yaml" if ROOT.name == "bundled" else "config.yaml")
