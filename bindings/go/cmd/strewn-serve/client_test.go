package main

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"math"
	"net"
	"net/http"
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

// start runs the whole service on a free port of loopback.
func start(t *testing.T, arguments ...string) client {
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
	Version int
	Loss    float64
	Outputs struct{ Scores [][]float64 }
}

func (c client) send(request *http.Request) reply {
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	r := reply{status: response.StatusCode, text: strings.TrimSpace(string(must(io.ReadAll(response.Body))))}
	if err := json.Unmarshal([]byte(r.text), &r); err != nil && request.Method == http.MethodPost {
		c.Errorf("%v in %s", err, r.text)
	}
	return r
}

func (c client) request(path, body string) *http.Request {
	return must(http.NewRequest(http.MethodPost, c.url+path, strings.NewReader(body)))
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
