"""Makes one of the server's own methods fail, as a bug would."""


class PlantedBug(Exception):
    was_raised = False


def plant_bug(monkeypatch, owner, method):
    """The method's next call raises, and later calls work."""
    bug, working = PlantedBug(f"in {owner.__name__}.{method}"), getattr(owner, method)

    def failing_once(*args, **kwargs):
        if not bug.was_raised:
            bug.was_raised = True
            raise bug
        return working(*args, **kwargs)

    monkeypatch.setattr(owner, method, failing_once)
    return bug
