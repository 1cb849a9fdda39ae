package main

import (
	"net"
	"os"
	"strings"
	"testing"
)

func TestItListensOnLoopbackByDefault(t *testing.T) {
	host, _, _ := net.SplitHostPort(must(parse(exported)).address)
	if !net.ParseIP(host).IsLoopback() {
		t.Errorf("the host is %q", host)
	}
}

func TestBadSettingsAreNamedAtTheStart(t *testing.T) {
	for arguments, want := range map[string]string{
		"":                                 "give one model",
		exported + " -loss squared":        "after the flags",
		"-loss hinge " + exported:          `-loss is "hinge"`,
		"-optimizer newton " + exported:    `-optimizer is "newton"`,
		"-max-request-bytes 0 " + exported: "must be positive",
		"-max-k -1 " + exported:            "-max-k must be positive",
		"-train tail.bias " + exported:     `cannot train "tail.bias"`,
		"-save missing/a.onnx " + exported: "missing",
		"-save testdata " + exported:       "no regular file",
		"-max-loss NaN " + exported:        "must be positive",
		"-clip-norm -1 " + exported:        "max_norm",
		"missing.onnx":                     "missing.onnx",
		"testdata":                         "embedder",

		"-token-file " + os.DevNull + " " + exported: "must have the token",
		"-state " + os.DevNull + " " + exported:      "cannot keep feedback",
		"-loss squared " + staticEmbedder:            "only for an ONNX model",
		"-save learned " + staticEmbedder:            "not for an embedder",
		staticEmbedder + "/model.safetensors":        "give its folder",
	} {
		failsToStart(t, want, strings.Fields(arguments)...)
	}
}
