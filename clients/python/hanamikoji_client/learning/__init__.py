"""The network behind `expert`: how it plays, how it is trained, and how it reviews games."""
