"""Studies: several variants of training, each on several seeds. See docs/guides/studies.md."""
