// Your bot. proto/hanamikoji/v1/game.proto explains the rules and every field.

package main

import (
	"slices"

	pb "bot/hanamikoji/v1"
)

// choose picks one of decision.LegalActions. This one plays good cards and offers even pairs.
func choose(decision *pb.Decision) *pb.Action {
	return slices.MaxFunc(decision.LegalActions, func(a, b *pb.Action) int {
		return gain(decision.View, a) - gain(decision.View, b)
	})
}

func gain(view *pb.View, action *pb.Action) int {
	switch kind := action.Kind.(type) {
	case *pb.Action_Secret:
		return worth(view, kind.Secret.Card)
	case *pb.Action_Take:
		return worth(view, kind.Take.Cards...)
	case *pb.Action_Tradeoff:
		return -worth(view, kind.Tradeoff.Cards...)
	case *pb.Action_Gift:
		return worth(view, kind.Gift.Cards...)
	case *pb.Action_Competition:
		pairs := kind.Competition
		gap := worth(view, pairs.FirstPair...) - worth(view, pairs.SecondPair...)
		return -max(gap, -gap)
	}
	return 0
}

// worth counts a card as its geisha's charm, until one side has most of her cards.
func worth(view *pb.View, cards ...pb.Geisha) int {
	total := 0
	for _, card := range cards {
		geisha := view.Geishas[card-pb.Geisha_GEISHA_FLUTE]
		if 2*max(geisha.MyCards, geisha.OpponentCards) <= geisha.Charm {
			total += int(geisha.Charm)
		}
	}
	return total
}
