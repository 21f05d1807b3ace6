"""The live view: a page on which a person watches the tabs, and takes one over."""
