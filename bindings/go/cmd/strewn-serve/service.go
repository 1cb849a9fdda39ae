package main

import (
	"math"
	"net/http"
	"runtime"
	"sync"

	"strewn"
)

// A service shares one model among all requests. Predictions run side by side, and wait only for the
// optimizer's step, which costs the rows that it touches, or for the exchange of two pointers.
type service struct {
	settings
	turns    chan struct{} // bounds how many predictions have tensors at once
	changing sync.Mutex    // held for the whole of a feedback, a reload or a save
	weights  sync.RWMutex  // held for writing, within changing, while the fields below change
	model    *model
	version  int // goes up with every change of the weights
}

func newService(s settings) (*service, error) {
	loaded, err := loadModel(s)
	return &service{settings: s, turns: make(chan struct{}, 2*runtime.GOMAXPROCS(0)), model: loaded, version: 1}, err
}

func (s *service) close() { s.model.close() }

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
	s.weights.RLock()
	defer s.weights.RUnlock()
	reply = prediction{map[string]any{}, s.version}
	err = strewn.Scope(func(c *strewn.Context) error {
		if err := c.SetRecording(false); err != nil {
			return err
		}
		outputs, err := s.model.run(c, request.Inputs)
		for i := 0; err == nil && i < len(outputs); i++ {
			reply.Outputs[s.model.outputs[i].Name], err = toJSON(c, outputs[i])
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
	if s.model.optimizer == nil {
		return reply, refuse(http.StatusConflict, "the model has no weights to train")
	}
	err = strewn.Scope(func(c *strewn.Context) error {
		outputs, err := s.model.run(c, request.Inputs)
		if err != nil {
			return err
		}
		loss, err := s.loss(c, outputs[0], request.Targets)
		if err != nil {
			return err
		}
		if reply.Loss, err = strewn.Item[float64](c, loss); err != nil {
			return err
		}
		if math.IsNaN(reply.Loss) || math.IsInf(reply.Loss, 0) {
			return badRequest("the loss is %v, so nothing was learned", reply.Loss)
		}
		if err := c.Backward(loss, nil); err != nil {
			return err
		}
		return s.change(func() error { return s.model.step(c) })
	})
	reply.Version = s.version
	return reply, err
}

type versionOnly struct {
	Version int `json:"version"`
}

// reload reads the model's file again while the old model serves. If that fails, the old one stays.
func (s *service) reload() (versionOnly, error) {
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
	return versionOnly{s.version}, err
}

func (s *service) save() (versionOnly, error) {
	if s.savePath == "" {
		return versionOnly{}, refuse(http.StatusConflict, "start the service with -save FILE to save")
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	return versionOnly{s.version}, s.model.save(s.savePath)
}

func (s *service) saveIfLearned() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.savePath == "" || !s.model.unsaved {
		return nil
	}
	return s.model.save(s.savePath)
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
	return description{declare(s.model.inputs), declare(s.model.outputs), s.model.trained, s.version}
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
