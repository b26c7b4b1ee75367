"""Models, and the text in which they are written."""
