"""Keep only English in wordfreq's wheel, whose lists of other languages would be three quarters of wheels/.

python benchmarks/gpu_check/trim.py WHEEL
"""

import sys
from zipfile import ZIP_DEFLATED, ZipFile

if __name__ == "__main__":
    with ZipFile(sys.argv[1]) as whole:
        names = [name for name in whole.namelist() if "/data/" not in name or "small_en" in name or "/_" in name]
        kept = {name: whole.read(name) for name in names}
    with ZipFile(sys.argv[1], "w", ZIP_DEFLATED) as trimmed:
        for name, contents in kept.items():
            trimmed.writestr(name, contents)
