"""Locates the zip of standard-library and core sources that the build adds to this bundle."""

ARCHIVE = __file__.rpartition(".")[0] + ".zip"
