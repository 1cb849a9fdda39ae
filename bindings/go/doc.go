// Package strewn trains and serves models made of table lookups, with the Strewn library.
//
// # Ready-made models
//
// A [TextClassifier] and a [Recommender] take slices and return slices. They need no [Context] and no
// tensors, and any number of goroutines may use one, also while it learns:
//
//	model, err := strewn.FitTextClassifier(ctx, texts, labels)
//	answers, err := model.Predict([]string{"my card has not arrived"})
//
// The rest of this page is about models of your own.
//
// # Contexts
//
// Every operator is a method of a [Context], which holds what belongs to one caller. Give each
// goroutine its own: [Scope] makes one for the length of a function. Any number of them may use
// the same [Object] at once, also while one of them trains. Each context draws random numbers of
// its own, and a step applies the gradients of all.
//
// # Errors
//
// A call whose only results are tensors returns no error. If it fails, its results carry the error,
// and pass it on to every call that is given them, as a NaN spreads through a sum. It comes out at
// the first call that does return an error, such as [Values] or [Context.Backward], or at
// [Tensor.Err]:
//
//	scores := c.Linear(c.Embedding(table, ids), weight, bias)
//	values, err := strewn.Values[float32](c, c.Softmax(scores, -1))
//	if errors.Is(err, strewn.ErrIndex) { ... }
//
// A failed call changes nothing, and leaves its context ready for the next.
//
// # Memory
//
// What is made in a scope is closed when the scope ends, unless it is passed to [Context.Keep].
// Any object can be closed by its Close method. What is merely discarded is closed by the garbage
// collector, which this package runs when the library's memory has grown. Short scopes cost least.
//
// Closing twice does nothing. So does closing what another goroutine is using, until that call
// returns. Later calls fail with [ErrClosed], and methods that cannot fail return zero values.
//
// # Operators
//
// Shapes are row-major, and axes and indices count from 0. Types are never promoted. Options follow
// the other arguments, in any order:
//
//	c.Take(table, ids, 0, strewn.IndexFill, strewn.FillValue(-1))
package strewn
