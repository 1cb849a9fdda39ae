package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"
)

const tokenVariable = "STREWN_SERVE_TOKEN"

type settings struct {
	modelPath string
	kind      *kind

	address      string
	allowedHosts []string
	token        string

	statePath, savePath string
	checkpointInterval  time.Duration
	readOnly, discard   bool

	limits                                     limits
	maxRequestBytes, maxMemoryBytes            int64
	maxConcurrent                              int
	readTimeout, writeTimeout, shutdownTimeout time.Duration

	onnx onnxSettings
}

func parseSettings(flags *flag.FlagSet, arguments []string) (s settings, err error) {
	flags.StringVar(&s.address, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.Func("allow-host", "further `names` by which clients reach the server, separated by commas", appendList(&s.allowedHosts))
	tokenFile := flags.String("token-file", "", "the `file` with the token that changes need (default $"+tokenVariable+")")

	flags.StringVar(&s.statePath, "state", "", "the `folder` for the log and the checkpoint (default MODEL.state)")
	flags.DurationVar(&s.checkpointInterval, "checkpoint-interval", time.Minute, "the time between checkpoints")
	flags.StringVar(&s.savePath, "save", "", "the `file` for the learned model, written on POST /save and at shutdown")
	flags.BoolVar(&s.readOnly, "read-only", false, "serve the file as it is, with no state and no feedback")
	flags.BoolVar(&s.discard, "discard", false, "drop what was learned when the model's file has been replaced")

	flags.Int64Var(&s.maxRequestBytes, "max-request-bytes", 1<<20, "the largest request body")
	flags.IntVar(&s.limits.batch, "max-batch", 10_000, "the most texts, events or candidates in a request")
	flags.IntVar(&s.limits.k, "max-k", 1000, "the most items or labels in a list")
	flags.IntVar(&s.maxConcurrent, "max-concurrent", 1024, "the most reads in progress, and the most changes")
	flags.Int64Var(&s.maxMemoryBytes, "max-memory-bytes", 0, "the most that all tensors may take, or 0 for no limit")
	flags.DurationVar(&s.readTimeout, "read-timeout", 30*time.Second, "the time to send a request, or to stay idle")
	flags.DurationVar(&s.writeTimeout, "write-timeout", 5*time.Minute, "the time from a request's header to the end of its answer")
	flags.DurationVar(&s.shutdownTimeout, "shutdown-timeout", 30*time.Second, "the time for the requests in progress at shutdown")

	s.onnx.define(flags)
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: strewn-serve [flags] MODEL\n\n"+
			"MODEL is a text classifier's or a recommender's file, an embedder's folder, or an ONNX file.")
		flags.PrintDefaults()
	}
	if err := flags.Parse(arguments); err != nil {
		return s, err
	}
	if flags.NArg() != 1 {
		return s, errors.New("give one model, after the flags; -help lists those")
	}
	s.modelPath = flags.Arg(0)
	if s.kind, err = kindOf(s.modelPath); err != nil {
		return s, err
	}
	if s.token, err = readToken(*tokenFile); err != nil {
		return s, err
	}
	if err := s.onnx.finish(flags, s.kind); err != nil {
		return s, err
	}
	return s, s.check()
}

func appendList(to *[]string) func(string) error {
	return func(list string) error {
		*to = append(*to, strings.Split(list, ",")...)
		return nil
	}
}

func readToken(path string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	file, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(file), byteOrderMark))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		err = fmt.Errorf("-token-file is %q, which must have the token as its one line", path)
	}
	return token, err
}

// learns reports whether the server takes feedback, and so has a state.
func (s settings) learns() bool { return s.kind != &embedderKind && !s.readOnly }

func (s settings) check() error {
	for name, value := range map[string]int64{
		"checkpoint-interval": int64(s.checkpointInterval),
		"max-request-bytes":   s.maxRequestBytes,
		"max-batch":           int64(s.limits.batch),
		"max-k":               int64(s.limits.k),
		"max-concurrent":      int64(s.maxConcurrent),
		"read-timeout":        int64(s.readTimeout),
		"write-timeout":       int64(s.writeTimeout),
		"shutdown-timeout":    int64(s.shutdownTimeout),
	} {
		if value <= 0 {
			return fmt.Errorf("-%s must be positive", name)
		}
	}
	switch {
	case !s.learns() && s.savePath+s.statePath != "":
		return errors.New("-save and -state are for a model that learns: not for an embedder, or with -read-only")
	case s.savePath != "":
		return checkSavePath(s.savePath)
	}
	return nil
}
