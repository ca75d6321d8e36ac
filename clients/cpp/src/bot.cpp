// Your bot. proto/hanamikoji/v1/game.proto explains the rules and every field.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "hanamikoji/v1/play.pb.h"

using namespace hanamikoji::v1;

// A card is worth its geisha's charm, until one side has most of her cards.
static int worth(const View& view, const auto& cards) {
  int total = 0;
  for (int card : cards) {
    const GeishaView& geisha = view.geishas(card - GEISHA_FLUTE);
    if (2 * std::max(geisha.my_cards(), geisha.opponent_cards()) <= geisha.charm()) {
      total += geisha.charm();
    }
  }
  return total;
}

static int gain(const View& view, const Action& action) {
  switch (action.kind_case()) {
    case Action::kSecret:
      return worth(view, std::array{action.secret().card()});
    case Action::kTake:
      return worth(view, action.take().cards());
    case Action::kTradeoff:
      return -worth(view, action.tradeoff().cards());
    case Action::kGift:
      return worth(view, action.gift().cards());
    case Action::kCompetition:
      return -std::abs(worth(view, action.competition().first_pair()) -
                       worth(view, action.competition().second_pair()));
    default:
      return 0;
  }
}

// Picks one of decision.legal_actions(). This one plays good cards and offers even pairs.
Action choose(const Decision& decision) {
  const auto& actions = decision.legal_actions();
  return *std::max_element(actions.begin(), actions.end(), [&](const Action& a, const Action& b) {
    return gain(decision.view(), a) < gain(decision.view(), b);
  });
}
