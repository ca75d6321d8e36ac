package bot;

import hanamikoji.v1.Action;
import hanamikoji.v1.Decision;
import hanamikoji.v1.Geisha;
import hanamikoji.v1.GeishaView;
import hanamikoji.v1.View;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Your bot. proto/hanamikoji/v1/game.proto explains the rules and every field. */
final class Bot {
  /** Picks one of the legal actions. This one plays good cards and offers even pairs. */
  static Action choose(Decision decision) {
    return Collections.max(
        decision.getLegalActionsList(),
        Comparator.comparingInt(action -> gain(decision.getView(), action)));
  }

  private static int gain(View view, Action action) {
    return switch (action.getKindCase()) {
      case SECRET -> worth(view, List.of(action.getSecret().getCard()));
      case TAKE -> worth(view, action.getTake().getCardsList());
      case TRADEOFF -> -worth(view, action.getTradeoff().getCardsList());
      case GIFT -> worth(view, action.getGift().getCardsList());
      case COMPETITION ->
          -Math.abs(
              worth(view, action.getCompetition().getFirstPairList())
                  - worth(view, action.getCompetition().getSecondPairList()));
      case KIND_NOT_SET -> 0;
    };
  }

  /** A card is worth its geisha's charm, until one side has most of her cards. */
  private static int worth(View view, List<Geisha> cards) {
    int total = 0;
    for (Geisha card : cards) {
      GeishaView geisha = view.getGeishas(card.getNumber() - Geisha.GEISHA_FLUTE_VALUE);
      if (2 * Math.max(geisha.getMyCards(), geisha.getOpponentCards()) <= geisha.getCharm()) {
        total += geisha.getCharm();
      }
    }
    return total;
  }
}
