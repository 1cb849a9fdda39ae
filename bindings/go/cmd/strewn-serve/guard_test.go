package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

// guarded gives the statuses of a server that takes itself to listen on an address. It opens no socket.
func guarded(t *testing.T, address string, arguments ...string) func(method, path string, headers ...string) int {
	s := must(newService(must(parse(append(arguments, place(t, shopFile(t)))...))))
	t.Cleanup(s.close)
	h := newHandler(s, newGuard(s.settings, net.ParseIP(address)))
	return func(method, path string, headers ...string) int {
		r, w := httptest.NewRequest(method, "http://127.0.0.1:8080"+path, strings.NewReader("no JSON")), httptest.NewRecorder()
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			if r.Header.Set(name, value); name == "Host" {
				r.Host = value
			}
		}
		h.ServeHTTP(w, r)
		return w.Code
	}
}

func isAdmitted(status int) bool {
	return status != http.StatusUnauthorized && status != http.StatusForbidden
}

var privilegedPaths = []string{"/feedback", "/features", "/forget", "/reload", "/save", "/checkpoint"}

func TestWithNoTokenOnlyLoopbackTakesChanges(t *testing.T) {
	for address, admitted := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "::": false, "192.0.2.7": false} {
		ask := guarded(t, address)
		for _, path := range privilegedPaths {
			if status := ask("POST", path, "Authorization: Bearer "); isAdmitted(status) != admitted {
				t.Errorf("%s on %s gave %d", path, address, status)
			}
		}
		equal(t, ask("POST", "/recommend"), http.StatusBadRequest)
		equal(t, ask("GET", "/health"), http.StatusOK)
	}
}

func TestATokenFromAFileOrTheEnvironmentIsNeededForChanges(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "token"), []byte("\uFEFFsesame\r\n"))
	fromFile, onLoopback := guarded(t, "0.0.0.0", "-token-file", file), guarded(t, "127.0.0.1", "-token-file", file)
	t.Setenv(tokenVariable, "sesame")
	for _, ask := range []func(string, string, ...string) int{fromFile, onLoopback, guarded(t, "::")} {
		for _, path := range privilegedPaths {
			equal(t, ask("POST", path), http.StatusUnauthorized)
			for _, wrong := range []string{"Bearer sesam", "Bearer sesame2", "Bearer SESAME", "Basic sesame", "sesame"} {
				equal(t, ask("POST", path, "Authorization: "+wrong), http.StatusUnauthorized)
			}
			equal(t, isAdmitted(ask("POST", path, "Authorization: bearer sesame")), true)
		}
		equal(t, ask("GET", "/model", "Authorization: Bearer another"), http.StatusOK)
		equal(t, ask("GET", "/model", "Authorization: Bearer sesame", "Host: shop.example"), http.StatusOK)
		equal(t, ask("POST", "/feedback", "Authorization: Bearer sesame", "Origin: null"), http.StatusForbidden)
	}
}

func TestWebPagesAreRefusedAlsoUnderARebindingName(t *testing.T) {
	local, open := guarded(t, "127.0.0.1", "-allow-host", "Shop.example"), guarded(t, "0.0.0.0")
	for header, want := range map[string][2]bool{
		"Origin: http://127.0.0.1:8080":        {false, false},
		"Sec-Fetch-Site: cross-site":           {false, false},
		"Sec-Fetch-Site: none":                 {true, true},
		"Host: rebound.example:8080":           {false, false},
		"Host: localhost.rebound.example":      {false, false},
		"Host: 127.0.0.1.rebound.example":      {false, false},
		"Host: LocalHost.:8080":                {true, true},
		"Host: [::1]:8080":                     {true, true},
		"Host: shop.example:443":               {true, false},
		"Host: ranker:8080":                    {false, true},
		"Host: ranker.shop.svc.cluster.local:": {false, true},
	} {
		if got := [2]bool{isAdmitted(local("GET", "/model", header)), isAdmitted(open("GET", "/model", header))}; got != want {
			t.Errorf("%s: admitted %v, want %v", header, got, want)
		}
	}
	equal(t, local("GET", "/metrics", "Host: rebound.example"), http.StatusForbidden)
	equal(t, local("POST", "/feedback", "Host: rebound.example", "Origin: http://rebound.example"), http.StatusForbidden)
}

func TestProgramsAndMonitorsMayUseAnyNameOfTheServer(t *testing.T) {
	const host = "Host: ranker.shop.example"
	local, open := guarded(t, "127.0.0.1"), guarded(t, "0.0.0.0")
	equal(t, local("POST", "/feedback", host), http.StatusBadRequest)
	equal(t, open("POST", "/recommend", host), http.StatusBadRequest)
	equal(t, open("POST", "/feedback", host), http.StatusForbidden)
	equal(t, open("GET", "/metrics", host), http.StatusOK)
	equal(t, open("HEAD", "/health", host), http.StatusOK)
}
