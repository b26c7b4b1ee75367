"""The worked examples: documents that `derive examples` regenerates and checks."""
