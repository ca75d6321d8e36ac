// Checks src/game.hpp against positions.txt, whose first lines explain the format.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../src/game.hpp"

using namespace game;

namespace {

constexpr int kSamples = 300;

[[noreturn]] void fail(const std::string& expected, const std::string& found) {
  throw std::runtime_error("\n  expected: " + expected + "\n  found:    " + found);
}

void expect(const std::string& expected, const std::string& found) {
  if (expected != found) fail(expected, found);
}

std::string sorted_text(const auto& actions) {
  std::multiset<std::string> texts;
  for (const Action& action : actions) texts.insert(action.text());
  std::string joined;
  for (const std::string& text : texts) joined += (joined.empty() ? "" : ",") + text;
  return joined;
}

Deck read_deck(const std::string& text) {
  Deck deck;
  for (size_t i = 0; i < deck.size(); i++) deck[i] = text.at(i) - 'A';
  return deck;
}

State read_deal(const std::string& text) {
  int round = 0, max_rounds = 0;
  std::string starter, holders, deck;
  std::istringstream(text) >> round >> max_rounds >> starter >> holders >> deck;
  Favors favors;
  for (int card = 0; card < GEISHAS; card++) {
    favors[card] = holders.at(card) == 'm' ? ME : holders.at(card) == 'o' ? OPPONENT : NOBODY;
  }
  return State::deal(read_deck(deck), favors, starter == "me" ? ME : OPPONENT, round, max_rounds);
}

pb::Decision read_decision(const std::string& hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += char(std::stoi(hex.substr(i, 2), nullptr, 16));
  pb::Decision decision;
  if (!decision.ParseFromString(bytes)) fail("a Decision", hex);
  return decision;
}

void play(State& state, const std::string& text) {
  const Actions actions = state.legal_actions();
  const auto found = std::ranges::find(actions, text, &Action::text);
  if (found == actions.end()) fail(text + " among the legal actions", sorted_text(actions));
  state.apply(*found);
}

void check_samples(const pb::Decision& decision, const std::string& line) {
  const std::string unseen = line.substr(0, line.find(' '));
  const std::string pattern = line.substr(unseen.size() + 1);
  std::mt19937 rng(1);
  std::set<char> removed;
  for (int n = 0; n < kSamples; n++) {
    const std::string text = State::sample(decision, rng).text();
    if (text.size() != pattern.size()) fail(pattern, text);
    std::string hidden;
    for (size_t i = 0; i < text.size(); i++) {
      if (pattern[i] == '?') {
        hidden += text[i];
      } else if (pattern[i] != text[i]) {
        fail(pattern, text);
      }
    }
    std::ranges::sort(hidden);
    if (hidden != unseen) fail("the hidden cards " + unseen, hidden + " in " + text);
    removed.insert(text.back());
  }
  if (removed != std::set(unseen.begin(), unseen.end())) {
    fail("each of " + unseen + " to be the removed card in some sample",
         "only " + std::string(removed.begin(), removed.end()));
  }
}

}  // namespace

int main() {
  std::ifstream file("positions.txt");
  State state;
  pb::Decision decision;
  std::string legal;
  int number = 0, positions = 0;
  try {
    for (std::string line; std::getline(file, line);) {
      number++;
      std::istringstream words(line);
      std::string word, rest;
      std::getline(words >> word >> std::ws, rest, '\r');  // Git may end each line with \r\n.
      if (word == "deal") {
        state = read_deal(rest);
      } else if (word == "next") {
        state.next_round(read_deck(rest));
      } else if (word == "play") {
        play(state, rest);
      } else if (word == "state") {
        expect(rest, state.text());
        positions++;
      } else if (word == "legal") {
        legal = rest;
        expect(legal, sorted_text(state.legal_actions()));
      } else if (word == "winner") {
        expect(rest, std::array{"none", "me", "opponent", "draw"}[int(state.winner)]);
      } else if (word == "decision") {
        decision = read_decision(rest);
        std::vector<Action> actions;
        for (const auto& action : decision.legal_actions()) actions.push_back(from_message(action));
        expect(legal, sorted_text(actions));
      } else if (word == "sample") {
        check_samples(decision, rest);
      }
    }
  } catch (const std::exception& error) {
    std::cerr << "positions.txt, line " << number << ": " << error.what() << '\n';
    return 1;
  }
  if (positions == 0) {
    std::cerr << "Read no position. Run: hanamikoji positions > positions.txt\n";
    return 1;
  }
  std::cout << "All " << positions << " positions are right.\n";
}
