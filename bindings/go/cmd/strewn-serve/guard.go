package main

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// A guard decides who may ask, and who may change the model.
type guard struct {
	loopback     bool
	allowedHosts []string
	token        *[sha256.Size]byte // digests have one length, so comparing them tells nothing of the token's
}

func newGuard(s settings, listening net.IP) guard {
	g := guard{loopback: listening.IsLoopback(), allowedHosts: s.allowedHosts}
	if s.token != "" {
		digest := sha256.Sum256([]byte(s.token))
		g.token = &digest
	}
	return g
}

func (g guard) admit(r *http.Request, needs access) error {
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case r.Header.Get("Origin") != "" || site != "" && site != "none":
		// Any page that is open in a browser can send requests to loopback.
		return refuse(http.StatusForbidden, "requests from web pages are refused")
	case g.hasToken(r):
		return nil
	case r.Method != http.MethodPost && (g.loopback || needs != monitoring) && !g.knowsHost(r.Host):
		// A page whose name is made to resolve to this address counts as the same origin: DNS rebinding. Its
		// POST still has an Origin, but its GET has none.
		return refuse(http.StatusForbidden, "the host %q is not known as this server's: name it in -allow-host", r.Host)
	case needs != privileged:
		return nil
	case g.token != nil:
		return refuse(http.StatusUnauthorized, "this route needs the server's token, as Authorization: Bearer TOKEN")
	case !g.loopback:
		return refuse(http.StatusForbidden, "beyond loopback this route needs a token: start the server with -token-file or %s", tokenVariable)
	}
	return nil
}

func (g guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if g.token == nil || !strings.EqualFold(scheme, "Bearer") {
		return false
	}
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], g.token[:]) == 1
}

// knowsHost takes addresses, and the names that public DNS cannot give to a web page.
func (g guard) knowsHost(host string) bool {
	name := hostName(host)
	for _, allowed := range g.allowedHosts {
		if name == hostName(allowed) {
			return true
		}
	}
	if _, err := netip.ParseAddr(name); err == nil || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	// The names of containers and of a cluster's services.
	return !g.loopback && (!strings.Contains(name, ".") || strings.HasSuffix(name, ".local") || strings.HasSuffix(name, ".internal"))
}

func hostName(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: strings.TrimSpace(host)}).Hostname()), ".")
}
