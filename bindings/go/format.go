package strewn

import (
	"fmt"
	"io"

	"strewn/internal/raw"
)

// %+v reaches tensors inside structs, where a whole table would flood a log.
const maxElementsShown = 1000

// String gives the type and the shape, as "f32[4 2]". [Tensor.Format] gives the elements too.
func (t *Tensor) String() string {
	if err := t.Err(); err != nil {
		return fmt.Sprintf("no tensor (%v)", err)
	}
	return fmt.Sprintf("%v%v", t.DType(), t.peekShape())
}

// Format prints [Tensor.String] for %v and %s, and %+v adds the elements if there are at most 1,000.
// Other verbs, such as %.2f and %d, print the elements as they would those of nested slices.
func (t Tensor) Format(out fmt.State, verb rune) {
	switch {
	case t.Err() != nil:
		io.WriteString(out, t.String())
	case verb == 'v':
		fmt.Fprintf(out, directive(out, 's'), t.String())
		if out.Flag('+') && sizeOf(t.peekShape()) <= maxElementsShown {
			io.WriteString(out, " ")
			t.printElements(out, "%v")
		}
	case verb == 's' || verb == 'q':
		fmt.Fprintf(out, directive(out, verb), t.String())
	default:
		t.printElements(out, directive(out, verb))
	}
}

// directive is Go 1.20's fmt.FormatString.
func directive(state fmt.State, verb rune) string {
	text := "%"
	for _, flag := range " +-#0" {
		if state.Flag(int(flag)) {
			text += string(flag)
		}
	}
	if width, given := state.Width(); given {
		text += fmt.Sprint(width)
	}
	if precision, given := state.Precision(); given {
		text += fmt.Sprint(".", precision)
	}
	return text + string(verb)
}

func (t *Tensor) printElements(out io.Writer, format string) {
	err := withSpareContext(func(c *Context) error {
		if t.QuantizedBits() != 0 {
			t = c.DequantizeRows(t)
		}
		return codecs[t.DType()].print(c, t, out, format)
	})
	if err != nil {
		fmt.Fprintf(out, "no elements (%v)", err)
	}
}

// String gives the names of the inputs and the outputs.
func (g *Graph) String() string {
	return fmt.Sprintf("graph from %v to %v", g.names(raw.GraphInputName), g.names(raw.GraphOutputName))
}

// String gives the number of groups.
func (o *Optimizer) String() string { return fmt.Sprintf("optimizer (groups: %d)", o.GroupCount()) }

// String gives the number of rows.
func (m *KeyMap) String() string { return fmt.Sprintf("key map (rows: %d)", m.RowCount()) }

// String gives the names of the tensors.
func (a *Archive) String() string { return fmt.Sprintf("archive of %v", a.Names()) }

// String gives the number of ids.
func (t *Tokenizer) String() string { return fmt.Sprintf("tokenizer (ids: %d)", t.VocabularySize()) }

// String gives the length of the vectors.
func (e *Embedder) String() string { return fmt.Sprintf("embedder (width: %d)", e.Width()) }

// String gives the length of the vectors.
func (m *FastText) String() string { return fmt.Sprintf("fastText model (width: %d)", m.Width()) }
