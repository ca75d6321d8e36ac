"""Makes one of the server's own methods fail, as a bug would."""


class PlantedBug(Exception):
    was_raised = False


def plant_bug(monkeypatch, owner, method, lasting=False):
    """The method's next call raises. Later calls work, unless the bug is a lasting one."""
    bug, working = PlantedBug(f"in {owner.__name__}.{method}"), getattr(owner, method)

    def failing(*args, **kwargs):
        if lasting or not bug.was_raised:
            bug.was_raised = True
            raise bug
        return working(*args, **kwargs)

    monkeypatch.setattr(owner, method, failing)
    return bug
