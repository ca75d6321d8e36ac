package bot;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import hanamikoji.v1.Decision;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Checks Game.java against positions.txt, whose first lines explain the format. */
class PositionsTest {
  private static final int SAMPLES = 300;

  private Game game;
  private Decision decision;
  private String legal;
  private int positions;

  @Test
  void everyLineHolds() throws IOException {
    List<String> lines = Files.readAllLines(Path.of("positions.txt"));
    for (int i = 0; i < lines.size(); i++) {
      String[] parts = lines.get(i).split(" ", 2);
      try {
        check(parts[0], parts.length > 1 ? parts[1] : "");
      } catch (AssertionError wrong) {
        fail("positions.txt, line " + (i + 1) + ": " + wrong.getMessage());
      } catch (IOException | RuntimeException error) {
        fail(
            "positions.txt, line " + (i + 1) + ": expected <" + lines.get(i) + "> but got " + error,
            error);
      }
    }
    assertTrue(positions > 0, "Read no position. Run: hanamikoji positions > positions.txt");
  }

  private void check(String word, String rest) throws IOException {
    switch (word) {
      case "deal" -> deal(rest.split(" "));
      case "next" -> game = game.nextRound(deck(rest));
      case "play" -> play(rest);
      case "state" -> {
        assertEquals(rest, game.toString());
        positions++;
      }
      case "legal" -> {
        legal = rest;
        assertEquals(legal, sortedText(game.legalActions()));
      }
      case "winner" -> assertEquals(rest, game.winner.name().toLowerCase(Locale.ROOT));
      case "decision" -> {
        decision = Decision.parseFrom(HexFormat.of().parseHex(rest));
        var actions = decision.getLegalActionsList().stream().map(Game.Action::of).toList();
        assertEquals(legal, sortedText(actions));
      }
      case "sample" -> checkSamples(rest.split(" ", 2)[0], rest.split(" ", 2)[1]);
      default -> {}
    }
  }

  private void deal(String[] words) {
    int round = Integer.parseInt(words[0]);
    int maxRounds = Integer.parseInt(words[1]);
    int starter = words[2].equals("me") ? Game.ME : Game.OPPONENT;
    int[] favors = words[3].chars().map("mo-"::indexOf).toArray();
    game = Game.deal(deck(words[4]), favors, starter, round, maxRounds);
  }

  /** On a copy, so that a field which copy forgets shows too. */
  private void play(String text) {
    for (Game.Action action : game.legalActions()) {
      if (action.toString().equals(text)) {
        String before = game.toString();
        Game copy = game.copy();
        copy.apply(action);
        assertEquals(before, game.toString(), "a move in a copy must not change the original");
        game = copy;
        return;
      }
    }
    fail(
        "expected <"
            + text
            + "> among the legal actions <"
            + sortedText(game.legalActions())
            + ">");
  }

  private void checkSamples(String unseen, String pattern) {
    SplittableRandom random = new SplittableRandom(1);
    StringBuilder removed = new StringBuilder();
    for (int n = 0; n < SAMPLES; n++) {
      String text = Game.sample(decision, random).toString();
      StringBuilder masked = new StringBuilder(text);
      StringBuilder hidden = new StringBuilder();
      for (int i = 0; i < Math.min(text.length(), pattern.length()); i++) {
        if (pattern.charAt(i) == '?') {
          hidden.append(text.charAt(i));
          masked.setCharAt(i, '?');
        }
      }
      if (!pattern.contentEquals(masked)) assertEquals(pattern, text);
      assertEquals(unseen, sorted(hidden.chars()), "the hidden cards of " + text);
      removed.append(text.charAt(text.length() - 1));
    }
    assertEquals(
        sorted(unseen.chars().distinct()),
        sorted(removed.chars().distinct()),
        "the cards that some sample removes");
  }

  private static int[] deck(String letters) {
    return letters.chars().map(letter -> letter - 'A').toArray();
  }

  private static String sorted(IntStream letters) {
    return letters.sorted().mapToObj(Character::toString).collect(joining());
  }

  private static String sortedText(List<Game.Action> actions) {
    return actions.stream().map(Game.Action::toString).sorted().collect(joining(","));
  }
}
