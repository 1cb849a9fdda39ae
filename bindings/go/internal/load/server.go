package load

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A server is a process of strewn-serve.
type server struct {
	process *exec.Cmd
	url     string
	client  *http.Client
}

// startServer returns once the server has said where it listens.
func startServer(process *exec.Cmd, connections int) (*server, error) {
	messages, err := process.StderrPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, err
	}
	s := &server{process: process, client: &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: connections}}}
	var said []string
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), " at http://"); found {
			s.url = "http://" + address
			go func() { _, _ = io.Copy(io.Discard, messages) }()
			return s, nil
		}
		said = append(said, lines.Text())
	}
	s.kill()
	return nil, fmt.Errorf("the server did not start: %s", strings.Join(said, "\n"))
}

// kill is kill -9.
func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
	s.client.CloseIdleConnections()
}

func readAnswer(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

func (s *server) post(path, body string) ([]byte, error) {
	return readAnswer(s.client.Post(s.url+path, "application/json", strings.NewReader(body)))
}

func (s *server) recommendAmong(user int64, candidates []int64) ([]int64, error) {
	const maxK = 1000
	question, _ := json.Marshal(map[string]any{"user": user, "candidates": candidates, "k": maxK})
	body, err := s.post("/recommend", string(question))
	var answer struct{ Items []int64 }
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer.Items, err
}

func (s *server) metric(name string) (int, error) {
	body, err := readAnswer(s.client.Get(s.url + "/metrics"))
	found := regexp.MustCompile(`(?m)^` + name + ` (\d+)$`).FindSubmatch(body)
	if found == nil {
		return 0, fmt.Errorf("the server gave no %s (error: %v)", name, err)
	}
	return strconv.Atoi(string(found[1]))
}
