package strewn

import "strewn/internal/raw"

// A scope's first objects are spared a finalizer, which costs as much as a small operator. The rest
// get one, so that a long loop in one scope does not fill the machine.
const unwatchedObjects = 16

const leastToTidy = 64

type scope struct {
	outer  *scope
	owned  []*reference
	tidyAt int // the length at which closed references are next dropped
	ended  bool
}

// A scopedContext puts all that a small scope needs in one allocation.
type scopedContext struct {
	context Context
	scope   scope
	room    [4]*reference
}

// Scope calls work with a new context, which it closes afterwards with all that it made. That suits
// one request of a server. Like any new context, it draws random numbers of its own.
func Scope(work func(c *Context) error) error {
	shared, err := newSharedContext()
	if err != nil {
		return err
	}
	defer shared.close()
	return (&Context{shared: shared}).Scope(work)
}

// Scope calls work with a context that is c in all but one thing: what it makes is closed when work
// returns or panics. That suits one step of training. Its random numbers go on from those of c.
func (c *Context) Scope(work func(c *Context) error) error {
	inner := &scopedContext{scope: scope{outer: c.scope, tidyAt: leastToTidy}}
	inner.scope.owned = inner.room[:0]
	inner.context = Context{c.shared, &inner.scope}
	defer inner.context.endScope()
	return work(&inner.context)
}

// Keep lets objects that this scope made outlive it. They pass to the scope around it, or else to the
// caller. Other objects are left as they are.
func (c *Context) Keep(objects ...Object) {
	for _, object := range objects {
		c.handOver(object.base(), func() *scope { return c.scope.outer })
	}
}

// handOver passes h, if this scope owns it, to the scope that heir finds under the context's lock.
func (c *Context) handOver(h *handle, heir func() *scope) {
	if h == nil || c.scope == nil {
		return
	}
	c.shared.Lock()
	watched := c.scope.disown(h.ref) && heir().adopt(h)
	c.shared.Unlock()
	if watched {
		collectIfGrown()
	}
}

// adopt gives h to the nearest scope that is still going, if any, and reports whether the collector
// watches it.
func (s *scope) adopt(h *handle) (watched bool) {
	for s != nil && s.ended {
		s = s.outer
	}
	if s != nil {
		s.own(h.ref)
	}
	if watched = s == nil || len(s.owned) > unwatchedObjects; watched {
		h.watch()
	}
	return watched
}

func (s *scope) own(r *reference) {
	if len(s.owned) >= s.tidyAt {
		var left []*reference
		for _, older := range s.owned {
			if older.isOpen() {
				left = append(left, older)
			}
		}
		s.owned, s.tidyAt = left, 2*len(left)+leastToTidy
	}
	s.owned = append(s.owned, r)
}

// find gives the place of r among what the scope owns, or -1. The latest are the likeliest.
func (s *scope) find(r *reference) int {
	i := len(s.owned) - 1
	for i >= 0 && s.owned[i] != r {
		i--
	}
	return i
}

func (s *scope) disown(r *reference) bool {
	i := s.find(r)
	if i >= 0 {
		s.owned = append(s.owned[:i], s.owned[i+1:]...)
	}
	return i >= 0
}

// ownerOf returns s or the scope around it that owns r, or else nil.
func (s *scope) ownerOf(r *reference) *scope {
	for s != nil && s.find(r) < 0 {
		s = s.outer
	}
	return s
}

func (c *Context) endScope() {
	c.shared.Lock()
	defer c.shared.Unlock()
	tensors := c.shared.scratch[:0]
	for _, r := range c.scope.owned {
		switch {
		case !r.shut():
		case r.kind == tensorKind:
			tensors = append(tensors, raw.Tensor(r.pointer))
		default:
			r.destroy()
		}
	}
	if len(tensors) > 0 {
		raw.ReleaseTensors(tensors)
	}
	c.shared.scratch, c.scope.owned, c.scope.ended = tensors, nil, true
}
