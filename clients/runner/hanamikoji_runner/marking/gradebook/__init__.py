"""Filling in one column of a course site's own export of its gradebook."""
