package strewn_test

import (
	"path/filepath"
	"testing"

	"strewn"
)

func TestASeedRepeatsWhatFollowedIt(t *testing.T) {
	c := newContext(t)
	draw := func() []int { return must(strewn.Values[int](c, c.RandomPermutation(strewn.I32, 20))) }
	check(t, c.SetSeed(-5))
	equal(t, c.Seed(), -5)
	first := draw()
	equal(t, c.Seed() == -5, false)
	check(t, c.SetSeed(-5))
	equal(t, draw(), first)
}

func TestIndicesCanCountFromOne(t *testing.T) {
	c := newContext(t)
	check(t, c.SetIndexBase(1))
	fails(t, c.SetIndexBase(2), strewn.ErrArgument)
	equal(t, c.IndexBase(), 1)
	holds(t, c, c.Take(newTable(c), ids(c, 4), 0), 7, 8)
}

func TestDevicesAndProvidersAreChosenByName(t *testing.T) {
	c := newContext(t)
	fails(t, c.SetDevice("abacus"), strewn.ErrBackend)
	fails(t, c.SetDevice("cpu\x00"), strewn.ErrArgument)
	check(t, c.SetDevice("cpu"))
	check(t, c.SetDeterministic(false))
	check(t, c.Synchronize())
	equal(t, c.Deterministic(), false)
	equal(t, c.Stream(), nil)
	holds(t, c, c.Transfer(ids(c, 3)), 3)

	equal(t, strewn.Backends()[0], "cpu")
	for _, provider := range strewn.Backends() {
		if provider != "cuda" {
			check(t, c.SetProvider(provider))
			holds(t, c, c.Matmul(c.Transpose(newTable(c), 1, 0), newTable(c)), 84, 100, 100, 120)
			equal(t, c.LastProvider(), provider)
		}
	}
	check(t, c.SetProvider(""))
	fails(t, strewn.LoadBackend(filepath.Join(t.TempDir(), "none.so")), strewn.ErrBackend)
	fails(t, strewn.RegisterBackend(nil), strewn.ErrArgument)
}

func TestThreadsAndInstructionSetsAreSetAndRestored(t *testing.T) {
	threads, targets := strewn.NumThreads(), strewn.SIMDTargets()
	check(t, strewn.SetNumThreads(3))
	check(t, strewn.SetSIMDTarget(targets[len(targets)-1]))
	equal(t, strewn.NumThreads(), 3)
	equal(t, strewn.SIMDTarget(), targets[len(targets)-1])
	check(t, strewn.SetNumThreads(0))
	check(t, strewn.SetSIMDTarget(""))
	equal(t, strewn.NumThreads(), threads)
	equal(t, strewn.SIMDTarget(), targets[0])
}

func TestMemoryIsCounted(t *testing.T) {
	c := newContext(t)
	strewn.TrimMemory()
	strewn.ResetPeakMemory()
	before := strewn.ReadMemoryStats()
	c.Full(strewn.U8, []int{1 << 20}, 0).Close()
	after := strewn.ReadMemoryStats()
	equal(t, after.LiveBytes, before.LiveBytes)
	equal(t, after.PeakBytes-before.PeakBytes >= 1<<20, true)
	equal(t, after.SystemAllocations > before.SystemAllocations, true)
}
