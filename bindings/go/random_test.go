package strewn_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"strewn"
)

func draw(c *strewn.Context) string {
	return fmt.Sprint(must(strewn.Values[int](c, c.RandomIntegers(strewn.I32, []int{4}, 0, 1<<30))))
}

// drawEverywhere draws in contexts, in scopes and in nested scopes, and calls between before each round.
func drawEverywhere(between func()) (draws []string) {
	note := func(c *strewn.Context) error {
		draws = append(draws, draw(c))
		return nil
	}
	for round := 0; round < 3; round++ {
		between()
		c := must(strewn.NewContext())
		must(0, note(c))
		must(0, c.Scope(note))
		must(0, c.Scope(func(c *strewn.Context) error { return c.Scope(note) }))
		must(0, strewn.Scope(note))
		c.Close()
	}
	return draws
}

func TestNoScopeOrContextRepeatsAnothersNumbers(t *testing.T) {
	seen := map[string]bool{}
	for _, numbers := range drawEverywhere(func() {}) {
		seen[numbers] = true
	}
	equal(t, len(seen), 12)
}

func TestAProgramRepeatsItsNumbersWhateverItSetsOrPrints(t *testing.T) {
	const variable = "STREWN_TEST_DRAWS"
	if mode := os.Getenv(variable); mode != "" {
		fmt.Println(strings.Join(drawEverywhere(func() {
			if mode == "busy" {
				var tensor strewn.Tensor
				check(t, strewn.SetNumThreads(1))
				check(t, json.Unmarshal([]byte(`{"dtype": "f32", "values": [1]}`), &tensor))
				equal(t, fmt.Sprintf("%.1f", tensor), "[1.0]")
			}
		}), "\n"))
		return
	}
	run := func(mode string) []string {
		program := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		program.Env = append(os.Environ(), variable+"="+mode, "GORACE=atexit_sleep_ms=0")
		return strings.Split(string(must(program.Output())), "\n")[:12]
	}
	c, plain := newContext(t), run("plain")
	check(t, c.SetSeed(0))
	equal(t, plain[:3], []string{draw(c), draw(c), draw(c)})
	equal(t, run("busy"), plain)
}

// Each of 64 users likes the 8 items of one of 8 groups, of which one item is held out. The pairs and
// the negatives are drawn in each step's scope, so scopes that repeated would train the same 32 for ever.
func TestARecommenderWithAScopeForEachStepLearns(t *testing.T) {
	const count, groups, batch = 64, 8, 32
	var userIDs, itemIDs, heldOut []int
	for user := 0; user < count; user++ {
		for item := user % groups; item < count; item += groups {
			if item != user {
				userIDs, itemIDs = append(userIDs, user), append(itemIDs, item)
			}
		}
		heldOut = append(heldOut, user)
	}
	c := newContext(t)
	users := c.Parameter(c.RandomNormal(strewn.F32, []int{count, 8}, 0, 0.1))
	items := c.Parameter(c.RandomNormal(strewn.F32, []int{count, 8}, 0, 0.1))
	optimizer := must(strewn.NewOptimizer(c, strewn.Adagrad, list(users, items), strewn.LearningRate(0.2)))
	likers, liked := ids(c, userIDs...), ids(c, itemIDs...)
	for step := 0; step < 400; step++ {
		check(t, strewn.Scope(func(c *strewn.Context) error {
			pairs := c.RandomIntegers(strewn.I64, []int{batch}, 0, len(userIDs))
			tastes := c.Embedding(users, c.Take(likers, pairs, 0))
			positives := c.RowDots(tastes, c.Embedding(items, c.Take(liked, pairs, 0)))
			negatives := c.RowDots(tastes, c.Embedding(items, c.RandomIntegers(strewn.I64, []int{batch}, 0, count)))
			return optimizer.Minimize(c, c.RankingLoss(positives, negatives))
		}))
	}
	_, best := c.Search(items, users, nil, nil, nil, nil, count/groups)
	hits := c.Sum(c.Equal(best, strewn.NewTensor(c, heldOut, count, 1)), nil)
	if found := must(strewn.Item[int](c, hits)); found < 56 {
		t.Errorf("%d of %d held-out items are in the top 8, where chance gives 8", found, count)
	}
}
