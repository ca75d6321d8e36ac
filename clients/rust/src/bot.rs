//! Your bot. proto/hanamikoji/v1/game.proto explains the rules and every field.

use crate::pb::{Action, Decision, View, action::Kind};

/// Picks one of `decision.legal_actions`. This one plays good cards and offers even pairs.
pub fn choose(decision: &Decision) -> Action {
    let view = decision.view.as_ref().expect("a decision has a view");
    let actions = decision.legal_actions.iter();
    let best = actions.max_by_key(|action| gain(view, action));
    best.expect("a decision has a legal action").clone()
}

fn gain(view: &View, action: &Action) -> i32 {
    match &action.kind {
        Some(Kind::Secret(secret)) => worth(view, &[secret.card]),
        Some(Kind::Take(take)) => worth(view, &take.cards),
        Some(Kind::Tradeoff(tradeoff)) => -worth(view, &tradeoff.cards),
        Some(Kind::Gift(gift)) => worth(view, &gift.cards),
        Some(Kind::Competition(pairs)) => {
            -(worth(view, &pairs.first_pair) - worth(view, &pairs.second_pair)).abs()
        }
        None => 0,
    }
}

/// A card is worth its geisha's charm, until one side has most of her cards.
fn worth(view: &View, cards: &[i32]) -> i32 {
    cards
        .iter()
        .filter_map(|&card| view.geishas.iter().find(|geisha| geisha.geisha == card))
        .filter(|geisha| 2 * geisha.my_cards.max(geisha.opponent_cards) <= geisha.charm)
        .map(|geisha| geisha.charm)
        .sum()
}
