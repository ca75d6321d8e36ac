// Compares game.ts with the server's rules. The top of positions.txt explains each kind of line.

import { readFileSync } from "node:fs";
import { test } from "node:test";

import type { MessageTypeDefinition } from "@grpc/proto-loader";

import { Action, LETTERS, ME, OPPONENT, State } from "./game.js";
import type { Decision, DecisionInit } from "./generated/hanamikoji/v1/Decision.js";
import { schema } from "./schema.js";

const SAMPLES = 300;
const decisions = schema["hanamikoji.v1.Decision"] as MessageTypeDefinition<DecisionInit, Decision>;

let state: State;
let legal: string;
let decision: Decision;
let positions = 0;

test("the game agrees with positions.txt", () => {
  const lines = readFileSync(new URL("../positions.txt", import.meta.url), "utf8").split("\n");
  for (const [index, line] of lines.entries()) {
    const [first, ...words] = line.trim().split(" ");
    try {
      check(first, words);
    } catch (error) {
      (error as Error).message = `positions.txt, line ${index + 1}: ${(error as Error).message}`;
      throw error;
    }
  }
  if (positions === 0) throw new Error("positions.txt has no position");
});

function check(first: string, words: string[]): void {
  const rest = words.join(" ");
  switch (first) {
    case "deal": {
      const [round, maxRounds, starter, letters, deck] = words;
      const favors = [...letters].map((who) => (who === "m" ? ME : who === "o" ? OPPONENT : null));
      const player = starter === "me" ? ME : OPPONENT;
      state = State.deal(deckOf(deck), favors, player, Number(round), Number(maxRounds));
      break;
    }
    case "next":
      state = state.nextRound(deckOf(rest));
      break;
    case "play": {
      const action = state.legalActions().find((each) => String(each) === rest);
      if (!action) fail(`${rest} among the legal actions`, spell(state.legalActions()));
      // A search plays on copies, so check those too.
      const original = state;
      const before = String(original);
      state = original.copy();
      state.apply(action);
      expect(before, String(original));
      break;
    }
    case "state":
      expect(rest, String(state));
      positions++;
      break;
    case "legal":
      legal = rest;
      expect(legal, spell(state.legalActions()));
      break;
    case "winner":
      expect(rest, state.winner());
      break;
    case "decision":
      decision = decisions.deserialize(Buffer.from(rest, "hex"));
      expect(legal, spell(decision.legalActions.map(Action.fromMessage)));
      break;
    case "sample":
      checkSamples(words[0], words.slice(1).join(" "));
      break;
  }
}

function checkSamples(unseen: string, text: string): void {
  const pattern = new RegExp(`^${text.replaceAll("?", "([A-G])")}$`);
  const random = seededRandom();
  const removed = new Set<string>();
  for (let number = 0; number < SAMPLES; number++) {
    const sample = State.sample(decision, random);
    const hidden = pattern.exec(String(sample))?.slice(1) ?? fail(text, String(sample));
    expect(`the hidden cards ${unseen}`, `the hidden cards ${hidden.sort().join("")}`);
    removed.add(LETTERS[sample.removed]);
  }
  const sometimes = (cards: Set<string>) => `${[...cards].sort().join("")} removed at some time`;
  expect(sometimes(new Set(unseen)), sometimes(removed));
}

/** Math.random takes no seed. This is the generator of Park and Miller. */
function seededRandom(): () => number {
  let seed = 1;
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}

function deckOf(letters: string): number[] {
  return [...letters].map((letter) => LETTERS.indexOf(letter));
}

function spell(actions: readonly Action[]): string {
  return actions.map(String).sort().join(",");
}

function expect(expected: string, found: string): void {
  if (found !== expected) fail(expected, found);
}

function fail(expected: string, found: string): never {
  throw new Error(`\nexpected ${expected}\nfound    ${found}`);
}
