package main

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

const (
	exported = "testdata/model.onnx" // by testdata/export.py
	batch    = `"inputs": {"ids": [7, 42, 3, 7, 49], "offsets": [0, 2, 3]}`
	asked    = `{` + batch + `}`
	taught   = `{` + batch + `, "targets": [2, 0, 1]}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(arguments ...string) (settings, error) {
	return parseSettings(flag.NewFlagSet("", flag.ContinueOnError), arguments)
}

type client struct {
	*testing.T
	url  string
	stop func()
}

// start runs a service with a state of its own.
func start(t *testing.T, arguments ...string) client {
	return startWithDefaults(t, append([]string{"-state", t.TempDir()}, arguments...)...)
}

// failsToStart expects the flags, the model or its state to be refused.
func failsToStart(t *testing.T, message string, arguments ...string) {
	t.Helper()
	s, err := parse(append([]string{"-listen", "127.0.0.1:0"}, arguments...)...)
	if err == nil {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		err = serve(ctx, s, func(net.Addr) { cancel() })
	}
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("%q gave %v, want %q", arguments, err, message)
	}
}

// startWithDefaults runs the whole service on a free port of loopback.
func startWithDefaults(t *testing.T, arguments ...string) client {
	s := must(parse(append([]string{"-listen", "127.0.0.1:0"}, arguments...)...))
	ctx, cancel := context.WithCancel(context.Background())
	listening, ended := make(chan net.Addr), make(chan error, 1)
	go func() { ended <- serve(ctx, s, func(address net.Addr) { listening <- address }) }()
	var stopping sync.Once
	c := client{T: t, stop: func() {
		stopping.Do(func() {
			http.DefaultClient.CloseIdleConnections()
			cancel()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		})
	}}
	select {
	case address := <-listening:
		c.url = "http://" + address.String()
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(c.stop)
	return c
}

type reply struct {
	status  int
	text    string
	Error   string
	Field   string
	Row     *int
	Dropped int
	KeptIn  string `json:"kept_in"`
	Items   []any
	Scores  []float32
	Version int
	Loss    float64
	Outputs struct{ Scores [][]float64 }
}

func (c client) send(request *http.Request) reply {
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	r := reply{status: response.StatusCode, text: strings.TrimSpace(string(must(io.ReadAll(response.Body))))}
	if err := json.Unmarshal([]byte(r.text), &r); err != nil && request.Method == http.MethodPost && !strings.HasPrefix(request.URL.Path, openAIPrefix) {
		c.Errorf("%v in %s", err, r.text)
	}
	return r
}

func (c client) request(path, body string) *http.Request {
	return must(http.NewRequest(http.MethodPost, c.url+path, strings.NewReader(body)))
}

func (c client) get(path string) string {
	return c.send(must(http.NewRequest(http.MethodGet, c.url+path, nil))).text
}

// post expects success.
func (c client) post(path, body string) reply {
	c.Helper()
	r := c.send(c.request(path, body))
	if r.status != http.StatusOK {
		c.Errorf("%s gave %d: %s", path, r.status, r.text)
	}
	return r
}

func (c client) refuses(request *http.Request, status int, message string) {
	c.Helper()
	if r := c.send(request); r.status != status || !strings.Contains(r.Error, message) {
		c.Errorf("got %d %s, want %d with %q", r.status, r.text, status, message)
	}
}

// refusesRow expects a bad request that names a field's row.
func (c client) refusesRow(path, body, field string, row int) {
	c.Helper()
	if r := c.send(c.request(path, body)); r.status != http.StatusBadRequest || r.Field != field || r.Row == nil || *r.Row != row {
		c.Errorf("%s gave %d %s, want %s[%d]", body, r.status, r.text, field, row)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func write(t *testing.T, path string, file []byte) string {
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// place writes a model into a folder of its own, where its state may go.
func place(t *testing.T, file []byte) string {
	return write(t, filepath.Join(t.TempDir(), "model"), file)
}

// asKilled copies the folder of a model, with its state, as a kill would leave them now.
func asKilled(t *testing.T, model string) string {
	folder := t.TempDir()
	must(exec.Command("cp", "-R", filepath.Dir(model)+"/.", folder).Output())
	return filepath.Join(folder, filepath.Base(model))
}

func near(got, want [][]float64) bool {
	for i, row := range want {
		for j, value := range row {
			if len(got) != len(want) || len(got[i]) != len(row) || math.Abs(got[i][j]-value) > 1e-5 {
				return false
			}
		}
	}
	return len(want) > 0
}

func (c client) predicts(want [][]float64) {
	c.Helper()
	if got := c.post("/predict", asked).Outputs.Scores; !near(got, want) {
		c.Errorf("got %v, want %v", got, want)
	}
}
