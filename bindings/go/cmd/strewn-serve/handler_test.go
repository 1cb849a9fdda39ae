package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"strewn"
)

func TestABadRequestFailsAloneAndTeachesNothing(t *testing.T) {
	c := start(t, exported)
	for _, test := range []struct{ old, new, message string }{
		{"42", "50", "is 50"},
		{"42", "-1", "ids[1] must be an integer from 0"},
		{"42", "4.5", "ids[1] must be an integer"},
		{"42", "1e30", "ids[1] must be an integer"},
		{"42", `"42"`, "ids[1] must be an integer"},
		{"42", "null", "ids[1] must be an integer"},
		{"[0, 2, 3]", "[[0], [2, 3]]", "offsets[1] must be an array of 1"},
		{"[0, 2, 3]", "[[0, 2, 3]]", "offsets"},
		{"[0, 2, 3]", "[[[[[[[[[0]]]]]]]]]", "more than 8 axes"},
		{"offsets", "starts", `"offsets" is missing`},
		{`"ids"`, `"more": 1, "ids"`, `only the inputs ["ids" "offsets"]`},
		{"inputs", "input", `unknown field "input"`},
		{"}", "", "JSON"},
		{"{", "{} {", "goes on after"},
	} {
		for path, body := range map[string]string{"/predict": asked, "/feedback": taught} {
			c.refuses(c.request(path, strings.Replace(body, test.old, test.new, 1)), http.StatusBadRequest, test.message)
		}
	}
	for targets, message := range map[string]string{"[2, 0, 3]": "is 3", "[2, 0]": "labels", "null": "targets must be"} {
		c.refuses(c.request("/feedback", strings.Replace(taught, "[2, 0, 1]", targets, 1)), http.StatusBadRequest, message)
	}
	c.predicts(pyTorch[0].Scores)
	c.post("/feedback", "\uFEFF"+taught+"\r\n")
	c.predicts(pyTorch[1].Scores)
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	c := start(t, "-max-request-bytes", "100", exported)
	full := asked + strings.Repeat(" ", 100-len(asked))
	declared, chunked := c.request("/predict", full+" "), c.request("/predict", full+" ")
	chunked.ContentLength = -1
	c.refuses(declared, http.StatusRequestEntityTooLarge, "limit of 100 bytes")
	c.refuses(chunked, http.StatusRequestEntityTooLarge, "limit of 100 bytes")
	c.post("/predict", full)
}

func TestARequestOverTheMemoryLimitFailsAlone(t *testing.T) {
	c := start(t, "-max-memory-bytes", "500000", exported)
	t.Cleanup(func() { must(0, strewn.SetMemoryLimit(0)) })
	large := strings.Replace(asked, "42,", strings.Repeat("1,", 70_000), 1)
	c.refuses(c.request("/predict", large), http.StatusServiceUnavailable, "limit")
	c.predicts(pyTorch[0].Scores)
}

func TestWrongRoutesAreRefused(t *testing.T) {
	c := start(t, exported)
	c.refuses(c.request("/", ""), http.StatusNotFound, "/predict")
	c.refuses(c.request("/model", ""), http.StatusMethodNotAllowed, "takes GET")
	c.refuses(c.request("/save", ""), http.StatusConflict, "-save")
}

// beginRequest returns once the server is waiting for the body.
func (c client) beginRequest(path string, size int) (net.Conn, *bufio.Reader) {
	connection := must(net.Dial("tcp", strings.TrimPrefix(c.url, "http://")))
	c.Cleanup(func() { connection.Close() })
	fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", path, size)
	answers := bufio.NewReader(connection)
	equal(c.T, must(http.ReadResponse(answers, nil)).StatusCode, http.StatusContinue)
	return connection, answers
}

func TestPastTheLimitOnRequestsOnlyMonitoringIsAnswered(t *testing.T) {
	c := start(t, "-max-concurrent", "1", exported)
	connection, answers := c.beginRequest("/predict", len(asked))
	c.refuses(c.request("/predict", asked), http.StatusServiceUnavailable, "-max-concurrent")
	equal(t, c.get("/health"), `{"status":"ok","version":1}`)
	fmt.Fprint(connection, asked)
	equal(t, must(http.ReadResponse(answers, nil)).StatusCode, http.StatusOK)
	c.predicts(pyTorch[0].Scores)
}

func TestChangesThatQueueLeaveRoomForPredictions(t *testing.T) {
	c := start(t, "-max-concurrent", "1", exported)
	connection, answers := c.beginRequest("/feedback", len(taught))
	c.refuses(c.request("/feedback", taught), http.StatusServiceUnavailable, "-max-concurrent")
	c.predicts(pyTorch[0].Scores)
	fmt.Fprint(connection, taught)
	equal(t, must(http.ReadResponse(answers, nil)).StatusCode, http.StatusOK)
}

func TestABodyThatNeverComesIsCutOff(t *testing.T) {
	_, answers := start(t, "-read-timeout", "500ms", exported).beginRequest("/predict", len(asked))
	equal(t, must(http.ReadResponse(answers, nil)).StatusCode, http.StatusRequestTimeout)
}

func TestAShutdownFinishesAndKeepsTheFeedbackInProgress(t *testing.T) {
	state := t.TempDir()
	c := start(t, "-state", state, exported)
	connection, answers := c.beginRequest("/feedback", len(taught))
	go c.stop()
	for {
		probe, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
		if err != nil {
			break
		}
		probe.Close()
	}
	fmt.Fprint(connection, taught)
	equal(t, must(http.ReadResponse(answers, nil)).StatusCode, http.StatusOK)
	c.stop()
	start(t, "-state", state, exported).predicts(pyTorch[1].Scores)
}

func TestMetricsCountRequestsByRouteAndStatus(t *testing.T) {
	c := start(t, exported)
	c.post("/feedback", taught)
	c.refuses(c.request("/feedback", asked), http.StatusBadRequest, "targets")
	c.post("/checkpoint", "")
	c.get("/%22%0Aforged")
	metrics := c.get("/metrics") + "\n"
	for _, line := range []string{
		`strewn_requests_total{route="/feedback",status="200"} 1`,
		`strewn_requests_total{route="/feedback",status="400"} 1`,
		`strewn_requests_total{route="other",status="404"} 1`,
		`strewn_request_duration_seconds_bucket{route="/feedback",le="+Inf"} 2`,
		`strewn_request_duration_seconds_count{route="/feedback"} 2`,
		`# TYPE strewn_model_version gauge`,
		`strewn_model_version 2`,
		`strewn_checkpoint_version 2`,
		`strewn_checkpoints_total 1`,
	} {
		if !strings.Contains(metrics, "\n"+line+"\n") {
			t.Errorf("%s is not in\n%s", line, metrics)
		}
	}
}
