package strewn_test

import (
	"math"
	"testing"

	"strewn"
)

func TestStringKeysAreAnyBytes(t *testing.T) {
	c := newContext(t)
	words := must(strewn.NewKeyMap(c, strewn.KeysString))
	equal(t, must(words.Strings(c, nil)), []string{})
	keys := []string{"naïve", "", "a\x00b", "\xff"}
	check(t, words.Add(c, strewn.Strings(keys)))
	holds(t, c, words.Find(c, strewn.Strings{"a", "a\x00b", ""}), 0, 3, 2)
	holds(t, c, words.Contains(c, strewn.Strings{"a", "\xff"}), 0, 1)
	holds(t, c, words.Find(c, strewn.Strings{}))
	equal(t, must(words.Strings(c, nil)), keys)
	equal(t, must(words.Strings(c, ids(c, 4, 1))), []string{"\xff", "naïve"})
	fails(t, errorOf(words.Integers(c, nil)), strewn.ErrDType)
}

func TestAnUnknownKeyTakesTheUnknownRowOrFails(t *testing.T) {
	c := newContext(t)
	users := must(strewn.NewKeyMap(c, strewn.KeysInteger, strewn.ReservedRows(0)))
	check(t, users.Add(c, strewn.Integers{math.MinInt64, 7}))
	equal(t, []int{users.ReservedRows(), users.RowCount(), must(users.UnknownRow(c))}, []int{0, 2, -1})
	lenient := must(users.Copy(c))
	check(t, lenient.SetUnknownRow(c, 1))
	holds(t, c, lenient.Find(c, strewn.Integers{8, math.MinInt64}), 1, 0)
	fails(t, users.Find(c, ids(c, 8)).Err(), strewn.ErrNotFound)
	fails(t, users.Add(c, nil), strewn.ErrArgument)
}

func TestAKeyMapIsSavedInAnArchive(t *testing.T) {
	c := newContext(t)
	users, archive := must(strewn.NewKeyMap(c, strewn.KeysInteger)), must(strewn.NewArchive(c, nil))
	check(t, users.Add(c, strewn.Integers{9, 4}))
	check(t, users.Save(c, archive, "users."))
	equal(t, must(must(strewn.LoadKeyMap(c, archive, "users.")).Integers(c, nil)), []int64{9, 4})
}

func TestRowsComeAndGoWithTheirKeysAndState(t *testing.T) {
	c := newContext(t)
	tables := strewn.Tables{Tensors: list(c.Parameter(c.Full(strewn.F32, []int{1, 1}, 0)))}
	tables.KeyMap = must(strewn.NewKeyMap(c, strewn.KeysString))
	tables.Optimizer = must(strewn.NewOptimizer(c, strewn.Adagrad, tables.Tensors, strewn.LearningRate(0.5)))
	tables.Tensors = must(c.AddRows(tables, strewn.Strings{"ana", "bo"}, strewn.Scalar[float32](c, 2)))
	tables.Tensors = must(c.DropRows(tables, tables.KeyMap.Find(c, strewn.Strings{"ana"})))
	tables.Tensors = must(c.AddRows(tables, strewn.Strings{"bo", "cy"}))
	check(t, tables.Optimizer.Minimize(c, c.Embedding(tables.Tensors[0], tables.KeyMap.Find(c, strewn.Strings{"bo"}))))
	holds(t, c, tables.Tensors[0], 0, 1.5, 0)
	equal(t, must(tables.KeyMap.Strings(c, nil)), []string{"bo", "cy"})

	bare := strewn.Tables{Tensors: list(ids(c, 1))}
	holds(t, c, must(c.AddRows(bare, nil, ids(c, 2, 3)))[0], 1, 2, 3)
	fails(t, errorOf(c.AddRows(bare, nil, ids(c, 2), ids(c, 3))), strewn.ErrArgument)
}

func TestNewTablesLiveAsLongAsThoseThatTheyReplace(t *testing.T) {
	c := newContext(t)
	var tables strewn.Tables
	growAndTrain := func(c *strewn.Context) error {
		tables = strewn.Tables{Tensors: list(c.Parameter(c.Full(strewn.F32, []int{1, 1}, 0)))}
		tables.KeyMap = must(strewn.NewKeyMap(c, strewn.KeysString))
		tables.Optimizer = must(strewn.NewOptimizer(c, strewn.SGD, tables.Tensors, strewn.LearningRate(1)))
		check(t, c.Scope(func(c *strewn.Context) error {
			return c.Scope(func(c *strewn.Context) (err error) {
				tables.Tensors = must(c.AddRows(tables, strewn.Strings{"ana", "bo"}))
				tables.Tensors, err = c.DropRows(tables, ids(c, 1))
				return err
			})
		}))
		check(t, tables.Optimizer.Minimize(c, c.Embedding(tables.Tensors[0], ids(c, 1))))
		holds(t, c, tables.Tensors[0], 0, -1)
		return nil
	}
	check(t, c.Scope(growAndTrain))
	fails(t, tables.Tensors[0].Err(), strewn.ErrClosed)

	check(t, growAndTrain(c))
	check(t, strewn.Scope(func(c *strewn.Context) (err error) {
		tables.Tensors, err = c.AddRows(tables, strewn.Strings{"cy"})
		return err
	}))
	holds(t, c, tables.Tensors[0], 0, -1, 0)
}
