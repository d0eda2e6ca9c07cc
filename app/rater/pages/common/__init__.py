"""State and view helpers that several pages share. This package defines no sections."""
