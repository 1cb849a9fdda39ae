// Strewn-serve answers over HTTP from a text classifier, a recommender, an embedder or an ONNX model. It
// learns from feedback while it serves, and keeps what it has acknowledged through a kill. docs/serve.md
// in Strewn's repository is the manual.
//
// Usage:
//
//	strewn-serve [flags] MODEL
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"strewn"
)

const maxHeaderBytes = 64 << 10

// serve answers until ctx ends. It then finishes the requests in progress, and stores what was learned.
func serve(ctx context.Context, s settings, listening func(net.Addr)) error {
	if err := strewn.SetMemoryLimit(s.maxMemoryBytes); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}
	defer listener.Close()
	service, err := newService(s)
	if err != nil {
		return err
	}
	defer service.close()

	server := &http.Server{
		Handler:        newHandler(service, newGuard(s, listener.Addr().(*net.TCPAddr).IP)),
		ReadTimeout:    s.readTimeout,
		WriteTimeout:   s.writeTimeout,
		MaxHeaderBytes: maxHeaderBytes,
	}
	defer server.Close()
	failure := make(chan error, 1)
	go func() { failure <- server.Serve(listener) }()
	listening(listener.Addr())
	if service.state != nil {
		log.Printf("the model is at version %d, and its feedback is kept in %s", service.version.Load(), service.state.folder)
	}

	checkpoints, stopCheckpoints := context.WithCancel(ctx)
	defer stopCheckpoints()
	go service.writeCheckpoints(checkpoints)

	select {
	case err = <-failure:
	case <-ctx.Done():
		deadline, cancel := context.WithTimeout(context.Background(), s.shutdownTimeout)
		defer cancel()
		if server.Shutdown(deadline) != nil {
			log.Printf("requests are still open after %v, and are cut off", s.shutdownTimeout)
		}
	}
	if storing := service.stop(); storing != nil {
		return storing
	}
	return err
}

func run() error {
	s, err := parseSettings(flag.CommandLine, os.Args[1:])
	if err != nil {
		return err
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	return serve(ctx, s, func(address net.Addr) { log.Printf("serving %s at http://%v", s.modelPath, address) })
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("strewn-serve: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
