//! Checks game.rs against positions.txt. The top of that file explains its lines.

use std::panic::{AssertUnwindSafe, catch_unwind};

use prost::Message;

use crate::game::{Action, Deck, ME, OPPONENT, State, Winner};
use crate::pb::Decision;

const SAMPLES: usize = 300;

#[test]
fn positions() {
    let text = std::fs::read_to_string("positions.txt").expect("cannot read positions.txt");
    let mut checker = Checker::default();
    for (number, line) in (1..).zip(text.lines()) {
        // A panic in the game must name the line too.
        let outcome = catch_unwind(AssertUnwindSafe(|| checker.check(line)));
        if let Err(problem) = outcome.unwrap_or(Err("see the panic above".into())) {
            panic!("positions.txt, line {number}: {problem}");
        }
    }
    assert!(checker.positions > 0, "positions.txt has no position");
}

#[derive(Default)]
struct Checker {
    state: State,
    /// From the last `legal` line.
    legal: String,
    /// From the last `decision` line.
    decision: Decision,
    positions: usize,
}

impl Checker {
    fn check(&mut self, line: &str) -> Result<(), String> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match word {
            "deal" => self.state = read_deal(rest).ok_or("cannot read the deal")?,
            "next" => {
                let deck = read_deck(rest).ok_or("cannot read the deck")?;
                self.state.next_round(&deck);
            }
            "play" => {
                let legal = self.legal_actions();
                match legal.iter().find(|action| action.to_string() == rest) {
                    Some(&action) => self.state.apply(action),
                    None => return mismatch(&format!("{rest} to be legal"), &listed(&legal)),
                }
            }
            "state" => {
                self.positions += 1;
                same(rest, &self.state.to_string())?;
            }
            "legal" => {
                self.legal = rest.into();
                same(rest, &listed(&self.legal_actions()))?;
            }
            "winner" => {
                let found = match self.state.winner() {
                    Some(Winner::Me) => "me",
                    Some(Winner::Opponent) => "opponent",
                    Some(Winner::Draw) => "draw",
                    None => "none",
                };
                same(rest, found)?;
            }
            "decision" => {
                self.decision = read_decision(rest).ok_or("cannot read the decision")?;
                let sent = self.decision.legal_actions.iter().map(Action::from);
                same(&self.legal, &listed(&sent.collect::<Vec<_>>()))?;
            }
            "sample" => {
                let (unseen, text) = rest.split_once(' ').ok_or("cannot read the sample")?;
                self.check_samples(unseen, text)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn legal_actions(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        self.state.legal_actions(&mut actions);
        actions
    }

    fn check_samples(&self, unseen: &str, text: &str) -> Result<(), String> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut removed = Vec::new();
        for _ in 0..SAMPLES {
            let state = State::sample(&self.decision, &mut rng);
            let found = state.to_string();
            let pairs = || text.chars().zip(found.chars());
            if found.len() != text.len() || pairs().any(|(a, b)| a != '?' && a != b) {
                return mismatch(text, &found);
            }
            let mut hidden: Vec<char> =
                pairs().filter(|&(a, _)| a == '?').map(|(_, b)| b).collect();
            hidden.sort();
            let hidden = String::from_iter(hidden);
            if hidden != unseen {
                let expected = format!("the hidden cards {unseen}");
                return mismatch(&expected, &format!("{hidden}, in {found}"));
            }
            removed.push(char::from(b'A' + state.removed));
        }
        if !unseen.chars().all(|card| removed.contains(&card)) {
            removed.sort();
            removed.dedup();
            let expected = format!("each of {unseen} to be the removed card in some sample");
            return mismatch(&expected, &format!("only {}", String::from_iter(removed)));
        }
        Ok(())
    }
}

fn same(expected: &str, found: &str) -> Result<(), String> {
    if expected != found {
        return mismatch(expected, found);
    }
    Ok(())
}

fn mismatch(expected: &str, found: &str) -> Result<(), String> {
    Err(format!("\nexpected {expected}\n   found {found}"))
}

fn listed(actions: &[Action]) -> String {
    let mut texts: Vec<String> = actions.iter().map(Action::to_string).collect();
    texts.sort();
    texts.join(",")
}

fn read_deal(text: &str) -> Option<State> {
    let [round, last, starter, favors, deck] = text.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (round, last) = (round.parse().ok()?, last.parse().ok()?);
    let starter = if starter == "me" { ME } else { OPPONENT };
    let favors = favors.chars().map(|letter| match letter {
        'm' => Some(ME),
        'o' => Some(OPPONENT),
        _ => None,
    });
    let favors = favors.collect::<Vec<_>>().try_into().ok()?;
    Some(State::deal(&read_deck(deck)?, favors, starter, round, last))
}

fn read_deck(text: &str) -> Option<Deck> {
    let cards = text
        .chars()
        .map(|letter| Some("ABCDEFG".find(letter)? as u8));
    cards.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn read_decision(hex: &str) -> Option<Decision> {
    let byte = |i| u8::from_str_radix(hex.get(i..i + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..hex.len()).step_by(2).map(byte).collect();
    Decision::decode(&bytes?[..]).ok()
}
