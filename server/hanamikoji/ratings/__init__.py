"""The ladder's fit and matchmaking, and the statistics of a match between two bots.

Nothing is imported here, so that only the users of `fit` pay for loading numpy.
"""
