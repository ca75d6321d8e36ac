// Your bot. proto/hanamikoji/v1/game.proto explains the rules and every field.

import type { Action } from "./generated/hanamikoji/v1/Action.js";
import type { Decision } from "./generated/hanamikoji/v1/Decision.js";
import type { Geisha } from "./generated/hanamikoji/v1/Geisha.js";
import type { View } from "./generated/hanamikoji/v1/View.js";

/** Picks one of `decision.legalActions`. This one plays good cards and offers even pairs. */
export function choose(decision: Decision): Action {
  const view = decision.view!;
  return decision.legalActions.reduce((best, action) =>
    gain(view, action) > gain(view, best) ? action : best,
  );
}

function gain(view: View, { secret, take, tradeoff, gift, competition }: Action): number {
  if (secret) return worth(view, [secret.card]);
  if (take) return worth(view, take.cards);
  if (tradeoff) return -worth(view, tradeoff.cards);
  if (gift) return worth(view, gift.cards);
  if (competition) {
    return -Math.abs(worth(view, competition.firstPair) - worth(view, competition.secondPair));
  }
  return 0;
}

/** A card is worth its geisha's charm, until one side has most of her cards. */
function worth(view: View, cards: Geisha[]): number {
  return cards
    .map((card) => view.geishas.find(({ geisha }) => geisha === card)!)
    .filter(({ myCards, opponentCards, charm }) => 2 * Math.max(myCards, opponentCards) <= charm)
    .reduce((total, { charm }) => total + charm, 0);
}
