def choose(decision):
    return None if decision.view.drawn is None else decision.legal_actions[-1]
