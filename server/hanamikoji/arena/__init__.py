"""Who is connected, which game starts next, and what happens when one ends.

Every node is a *host*: it holds bots' streams, times them, and referees games (`host`). One
node is also the *director*: it deals the games and stores their results (`director`). The two
talk only through `messages`, so a single process is simply a cluster of one (`node`).
"""
