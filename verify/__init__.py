"""The trusted core: rigorous enclosures, computed from the definition of a problem alone."""
