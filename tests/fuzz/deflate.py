"""Copies an npz with its members deflated, as Strewn never writes one: deflate.py FROM TO."""

import sys
from zipfile import ZIP_DEFLATED, ZipFile

with ZipFile(sys.argv[1]) as stored, ZipFile(sys.argv[2], "w", ZIP_DEFLATED) as deflated:
    for name in stored.namelist():
        deflated.writestr(name, stored.read(name))
