// Strewn-serve answers predictions from an ONNX model over HTTP, learns from feedback, and swaps in new
// weights while it serves. The module's README describes the routes.
//
// Usage:
//
//	strewn-serve [flags] MODEL.onnx
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"strewn"
)

const patience = 30 * time.Second // with a client that sends or reads slowly, and at shutdown

type settings struct {
	modelPath, savePath string
	address             string
	maxRequestBytes     int64
	maxMemoryBytes      int64
	allowNegative       bool
	loss                lossFunction
	algorithm           strewn.Algorithm
	learningRate        float64
	clipNorm, maxLoss   float64
	trained             []string
}

var algorithms = map[string]strewn.Algorithm{"sgd": strewn.SGD, "adagrad": strewn.Adagrad, "adam": strewn.Adam}

func parseSettings(flags *flag.FlagSet, arguments []string) (s settings, err error) {
	flags.StringVar(&s.address, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&s.savePath, "save", "", "the `file` for the learned model, written on POST /save and at shutdown")
	flags.Int64Var(&s.maxRequestBytes, "max-request-bytes", 1<<20, "the largest request body")
	flags.Int64Var(&s.maxMemoryBytes, "max-memory-bytes", 0, "the most that all tensors may take, or 0 for no limit")
	flags.BoolVar(&s.allowNegative, "allow-negative", false, "take negative integers, which a lookup counts from the end")
	flags.Float64Var(&s.learningRate, "learning-rate", 0.01, "the optimizer's rate")
	flags.Float64Var(&s.clipNorm, "clip-norm", 5, "the largest norm of a step's gradient, or 0 for no limit")
	flags.Float64Var(&s.maxLoss, "max-loss", 0, "refuse feedback with a greater loss (default 1000, and 1e6 for squared)")
	flags.Func("train", "the `weights` to train, separated by commas (default all)", func(list string) error {
		s.trained = append(s.trained, strings.Split(list, ",")...)
		return nil
	})
	loss := flags.String("loss", "cross-entropy", "cross-entropy, logistic or squared, on the first output")
	algorithm := flags.String("optimizer", "adagrad", "sgd, adagrad or adam")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: strewn-serve [flags] MODEL.onnx")
		flags.PrintDefaults()
	}
	if err := flags.Parse(arguments); err != nil {
		return s, err
	}
	s.modelPath, s.loss, s.algorithm = flags.Arg(0), losses[*loss], algorithms[*algorithm]
	if s.maxLoss == 0 {
		s.maxLoss = s.loss.defaultMax
	}
	switch {
	case flags.NArg() != 1:
		err = errors.New("give one model, after the flags; -help lists those")
	case s.loss.compute == nil:
		err = fmt.Errorf("-loss is %q, not cross-entropy, logistic or squared", *loss)
	case s.algorithm == 0:
		err = fmt.Errorf("-optimizer is %q, not sgd, adagrad or adam", *algorithm)
	case s.maxRequestBytes <= 0:
		err = errors.New("-max-request-bytes must be positive")
	case !(s.maxLoss > 0):
		err = errors.New("-max-loss must be positive")
	case s.savePath != "":
		err = checkSavePath(s.savePath)
	}
	return s, err
}

// serve answers until ctx ends. It then finishes the requests in progress, and saves what was learned.
func serve(ctx context.Context, s settings, listening func(net.Addr)) error {
	if err := strewn.SetMemoryLimit(s.maxMemoryBytes); err != nil {
		return err
	}
	service, err := newService(s)
	if err != nil {
		return err
	}
	defer service.close()
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}
	listening(listener.Addr())

	server := &http.Server{Handler: newHandler(service), ReadTimeout: patience, WriteTimeout: 10 * patience}
	failure := make(chan error, 1)
	go func() { failure <- server.Serve(listener) }()
	select {
	case err = <-failure:
	case <-ctx.Done():
		deadline, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		err = server.Shutdown(deadline)
	}
	if saving := service.stopAndSave(); saving != nil {
		return saving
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
