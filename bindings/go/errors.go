package strewn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"strewn/internal/raw"
)

// The kinds of failure, for [errors.Is].
var (
	ErrArgument error = status(raw.ERROR_ARGUMENT)  // a value that the call does not take
	ErrShape    error = status(raw.ERROR_SHAPE)     // shapes or axes that do not fit together
	ErrDType    error = status(raw.ERROR_DTYPE)     // an element type that the call does not take
	ErrIndex    error = status(raw.ERROR_INDEX)     // an index or offset out of range or out of order
	ErrMemory   error = status(raw.ERROR_MEMORY)    // out of memory, or over the memory limit
	ErrIO       error = status(raw.ERROR_IO)        // the system could not read or write a file
	ErrFormat   error = status(raw.ERROR_FORMAT)    // a file that is damaged, or of another kind
	ErrReadOnly error = status(raw.ERROR_READ_ONLY) // a write to read-only storage
	ErrAutograd error = status(raw.ERROR_AUTOGRAD)  // a gradient that cannot be recorded, computed or applied
	ErrBackend  error = status(raw.ERROR_BACKEND)   // a failing backend, or a tensor on another device
	ErrNotFound error = status(raw.ERROR_NOT_FOUND) // no entry of that name
	ErrInternal error = status(raw.ERROR_INTERNAL)  // a fault in Strewn itself

	ErrClosed  = errors.New("use after close")
	ErrVersion = errors.New("unsuitable version of the Strewn library")
)

type status raw.Status

func (s status) Error() string { return raw.StatusName(raw.Status(s)).String() }

// Error is the failure of one call. Every error of this package is one, but for that of a cancelled fit.
type Error struct {
	Kind     error  // one of the Err variables
	Message  string // such as "take: indices[1] is 4, outside [-4, 4) for axis 0 of shape [4, 2]"
	Function string // by its name in C, without the prefix: "take"
	Argument string // "indices", or "" where no single one is at fault

	// For ErrIndex: the bad value, its row-major position in the argument, and the size that it was
	// checked against. For a step that refuses a gradient: the group, and the parameter's position in
	// it. For a bad text, id or rating, Position is its row. Otherwise 0, -1 and 0.
	Value, Position, Limit int64

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// Is lets [errors.Is] find [fs.ErrNotExist] when a file to be read is missing.
func (e *Error) Is(target error) bool { return e.cause != nil && e.cause == target }

func lastError(context raw.Context) *Error {
	return &Error{
		Kind:     status(raw.ErrorStatus(context)),
		Message:  raw.ErrorMessage(context).String(),
		Function: raw.ErrorFunction(context).String(),
		Argument: raw.ErrorArgument(context).String(),
		Value:    raw.ErrorValue(context),
		Position: raw.ErrorPosition(context),
		Limit:    raw.ErrorLimit(context),
	}
}

// refusal is a failure that is found before C is called.
func refusal(kind error, function, argument, problem string) *Error {
	return &Error{
		Kind:     kind,
		Message:  fmt.Sprintf("%s: %s %s", function, argument, problem),
		Function: function,
		Argument: argument,
		Position: -1,
	}
}

// readError notes a missing file, of which the library tells only in words.
func readError(err error, path string) error {
	var failure *Error
	if errors.As(err, &failure) && failure.Kind == ErrIO {
		if _, cause := os.Stat(path); errors.Is(cause, fs.ErrNotExist) {
			failure.cause = fs.ErrNotExist
		}
	}
	return err
}
