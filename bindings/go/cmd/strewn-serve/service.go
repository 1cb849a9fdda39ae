package main

import (
	"net/http"
	"runtime"
	"sync"

	"strewn"
)

// A service shares one model among all requests. Its locks are taken in the order of their fields.
type service struct {
	settings
	turns chan struct{} // bounds how many predictions have tensors at once

	files sync.Mutex // held for a save or a reload, so that an older model never replaces a newer
	saved int        // the latest version with nothing to lose

	changing sync.Mutex // held for a feedback or a reload
	stopping bool

	// The library keeps steps whole. This lock ties a prediction to the number of its version, and hides
	// a step until it has passed its check. It is held for writing, within changing.
	weights sync.RWMutex
	model   *model
	version int // goes up with every change of the weights
}

func newService(s settings) (*service, error) {
	loaded, err := loadModel(s)
	return &service{settings: s, turns: make(chan struct{}, 2*runtime.GOMAXPROCS(0)), model: loaded, version: 1, saved: 1}, err
}

func (s *service) close() {
	s.weights.RLock()
	defer s.weights.RUnlock()
	s.model.close()
}

// change makes a new version of the weights, if write succeeds.
func (s *service) change(write func() error) error {
	s.weights.Lock()
	defer s.weights.Unlock()
	if err := write(); err != nil {
		return err
	}
	s.version++
	return nil
}

type question struct {
	Inputs map[string]any `json:"inputs"`
}

type prediction struct {
	Outputs map[string]any `json:"outputs"`
	Version int            `json:"version"`
}

func (s *service) predict(request question) (reply prediction, err error) {
	s.turns <- struct{}{}
	defer func() { <-s.turns }()
	reply.Outputs = map[string]any{}
	var declared []strewn.ValueInfo
	run := func(c *strewn.Context) ([]*strewn.Tensor, error) {
		s.weights.RLock()
		defer s.weights.RUnlock()
		reply.Version, declared = s.version, s.model.outputs
		inputs, err := s.model.readInputs(c, request.Inputs)
		if err != nil {
			return nil, err
		}
		return predictWith(c, s.model.graph, inputs)
	}
	err = strewn.Scope(func(c *strewn.Context) error {
		outputs, err := run(c)
		for i := 0; err == nil && i < len(outputs); i++ {
			reply.Outputs[declared[i].Name], err = toJSON(c, outputs[i])
		}
		return err
	})
	return reply, err
}

type feedback struct {
	question
	Targets any `json:"targets"`
}

type lesson struct {
	Loss    float64 `json:"loss"` // before the step
	Version int     `json:"version"`
}

func (s *service) learn(request feedback) (reply lesson, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.stopping {
		return reply, refuse(http.StatusServiceUnavailable, "the service is stopping")
	}
	err = strewn.Scope(func(c *strewn.Context) error {
		inputs, err := s.model.readInputs(c, request.Inputs)
		if err != nil {
			return err
		}
		reply.Loss, err = s.model.trainer.learn(c, inputs, request.Targets, s.change)
		return err
	})
	reply.Version = s.version
	return reply, err
}

type versionOnly struct {
	Version int `json:"version"`
}

// reload reads the model's file again while the old model serves. If that fails, the old one stays.
// Feedback waits, and goes to the new one.
func (s *service) reload() (versionOnly, error) {
	s.files.Lock()
	defer s.files.Unlock()
	s.changing.Lock()
	defer s.changing.Unlock()
	spare, err := loadModel(s.settings)
	if err != nil {
		return versionOnly{}, refuse(http.StatusInternalServerError, "the old model stays: %v", err)
	}
	err = s.change(func() error {
		s.model, spare = spare, s.model
		return nil
	})
	spare.close()
	s.saved = s.version
	return versionOnly{s.version}, err
}

type declaration struct {
	Name  string `json:"name"`
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
}

type description struct {
	Inputs  []declaration `json:"inputs"`
	Outputs []declaration `json:"outputs"`
	Trained []string      `json:"trained"`
	Version int           `json:"version"`
}

func (s *service) describe() description {
	s.weights.RLock()
	defer s.weights.RUnlock()
	return description{declare(s.model.inputs), declare(s.model.outputs), s.model.trainer.weights, s.version}
}

func declare(values []strewn.ValueInfo) []declaration {
	declared := make([]declaration, len(values))
	for i, value := range values {
		declared[i] = declaration{Name: value.Name, Shape: value.Shape}
		if value.DType != 0 {
			declared[i].DType = value.DType.String()
		}
	}
	return declared
}
