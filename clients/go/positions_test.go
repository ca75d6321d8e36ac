// Checks game.go against positions.txt. The top of that file explains its lines.

package main

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "bot/hanamikoji/v1"
)

func TestPositions(t *testing.T) {
	text, err := os.ReadFile("positions.txt")
	if err != nil {
		t.Fatal(err)
	}
	var checker positionChecker
	for i, line := range strings.Split(string(text), "\n") {
		if err := checker.check(strings.TrimSpace(line)); err != nil {
			t.Fatalf("positions.txt, line %d: %v", i+1, err)
		}
	}
	if checker.positions == 0 {
		t.Fatal("positions.txt has no position")
	}
}

type positionChecker struct {
	state     State
	legal     string      // From the last legal line.
	decision  pb.Decision // From the last decision line.
	positions int
}

func (c *positionChecker) check(line string) (err error) {
	// A panic in the game must name the line too.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "deal":
		var round, maxRounds int
		var starter, holders, deck string
		if _, err := fmt.Sscan(rest, &round, &maxRounds, &starter, &holders, &deck); err != nil {
			return err
		}
		var favors [7]int
		for i := range favors {
			favors[i] = strings.IndexByte("mo-", holders[i])
		}
		c.state = Deal(parseDeck(deck), favors, strings.IndexByte("mo", starter[0]), round, maxRounds)
	case "next":
		c.state.NextRound(parseDeck(rest))
	case "play":
		legal := c.state.LegalActions(nil)
		i := slices.IndexFunc(legal, func(action Action) bool { return action.String() == rest })
		if i < 0 {
			return mismatch(rest+" to be legal", sortedText(legal))
		}
		c.state.Apply(legal[i])
	case "state":
		c.positions++
		return expectSame(rest, c.state.String())
	case "legal":
		c.legal = rest
		return expectSame(rest, sortedText(c.state.LegalActions(nil)))
	case "winner":
		names := map[Winner]string{NoWinner: "none", IWin: "me", OpponentWins: "opponent", Draw: "draw"}
		return expectSame(rest, names[c.state.Winner()])
	case "decision":
		bytes, err := hex.DecodeString(rest)
		if err != nil {
			return err
		}
		if err := proto.Unmarshal(bytes, &c.decision); err != nil {
			return err
		}
		var sent []Action
		for _, message := range c.decision.LegalActions {
			sent = append(sent, ActionOf(message))
		}
		return expectSame(c.legal, sortedText(sent))
	case "sample":
		unseen, text, _ := strings.Cut(rest, " ")
		return c.checkSamples(unseen, text)
	}
	return nil
}

func (c *positionChecker) checkSamples(unseen, text string) error {
	rng := rand.New(rand.NewPCG(1, 2))
	var removed []Card
	for range 300 {
		state := Sample(&c.decision, rng)
		found := state.String()
		if len(found) != len(text) {
			return mismatch(text, found)
		}
		var hidden []byte
		for i := range len(text) {
			if text[i] == '?' {
				hidden = append(hidden, found[i])
			} else if text[i] != found[i] {
				return mismatch(text, found)
			}
		}
		if slices.Sort(hidden); string(hidden) != unseen {
			return mismatch("the hidden cards "+unseen, string(hidden)+", in "+found)
		}
		removed = append(removed, state.Removed)
	}
	slices.Sort(removed)
	if found := letters(slices.Compact(removed)...); found != string(slices.Compact([]byte(unseen))) {
		return mismatch("each of "+unseen+" to be the removed card in some sample", "only "+found)
	}
	return nil
}

func expectSame(expected, found string) error {
	if expected != found {
		return mismatch(expected, found)
	}
	return nil
}

func mismatch(expected, found string) error {
	return fmt.Errorf("\nexpected %s\n   found %s", expected, found)
}

func sortedText(actions []Action) string {
	var texts []string
	for _, action := range actions {
		texts = append(texts, action.String())
	}
	slices.Sort(texts)
	return strings.Join(texts, ",")
}

func parseDeck(text string) (deck Deck) {
	for i := range deck {
		deck[i] = Card(text[i] - 'A')
	}
	return deck
}
