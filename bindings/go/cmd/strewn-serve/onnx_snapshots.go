package main

import (
	"fmt"
	"log"
	"strings"
	"sync"

	"strewn"
)

// The names in a snapshot.
const (
	weightPrefix    = "model."
	optimizerPrefix = "optimizer."
	optimizerKey    = "optimizer"
)

// snapshot costs what the next steps change, since an archive copies on write.
func (t *trainer) snapshot(c *strewn.Context, initializers []string) (*strewn.Archive, error) {
	tensors := map[string]*strewn.Tensor{}
	for _, name := range initializers {
		tensors[weightPrefix+name] = t.served.Initializer(c, name)
	}
	archive, err := strewn.NewArchive(c, tensors)
	if err != nil || t.optimizer == nil {
		return archive, err
	}
	return archive, t.optimizer.SaveState(c, archive, optimizerPrefix)
}

func (t *trainer) restore(c *strewn.Context, snapshot *strewn.Archive) error {
	if err := t.restoreInitializers(c, snapshot, t.changedByStep()); err != nil {
		return err
	}
	return t.optimizer.LoadState(c, snapshot, optimizerPrefix)
}

func (t *trainer) restoreInitializers(c *strewn.Context, snapshot *strewn.Archive, names []string) error {
	return copyInitializers(c, t.served, names, func(c *strewn.Context, name string) *strewn.Tensor {
		return snapshot.Tensor(c, weightPrefix+name)
	})
}

// optimizerLayout is what two optimizers must share for one to take the other's state.
func (m *onnxModel) optimizerLayout() string { return fmt.Sprintf("%s %q", m.optimizerName, m.trained) }

func (m *onnxModel) snapshot(c *strewn.Context) (*strewn.Archive, error) {
	if m.trainer.damage != nil {
		return nil, m.trainer.damage
	}
	archive, err := m.trainer.snapshot(c, append(m.trainer.changedByStep(), m.learnedEarlier...))
	if err != nil {
		return nil, err
	}
	return archive, archive.SetMetadata(c, optimizerKey, m.optimizerLayout())
}

// resume takes the weights and the optimizer's state from a checkpoint, and the settings from the flags.
func (m *onnxModel) resume(c *strewn.Context, checkpoint *strewn.Archive) error {
	for _, name := range checkpoint.Names() {
		if strings.HasPrefix(name, weightPrefix) {
			m.learnedEarlier = append(m.learnedEarlier, strings.TrimPrefix(name, weightPrefix))
		}
	}
	optimizer := m.trainer.optimizer
	if err := m.trainer.restoreInitializers(c, checkpoint, m.learnedEarlier); err != nil || optimizer == nil {
		return err
	}
	if checkpoint.Metadata()[optimizerKey] != m.optimizerLayout() {
		log.Print("-optimizer or -train has changed, so the learned weights go on with a new optimizer")
		return nil
	}
	if err := optimizer.LoadState(c, checkpoint, optimizerPrefix); err != nil {
		return err
	}
	if err := optimizer.SetLearningRate(c, 0, m.learningRate); err != nil {
		return err
	}
	return optimizer.SetClipNorm(c, m.clipNorm)
}

// save writes the file again if a step was taken back meanwhile, since the first may have that step.
func (m *onnxModel) save(path string, changing sync.Locker) error {
	write := func(damage error) error {
		if damage != nil {
			return damage
		}
		return strewn.Scope(func(c *strewn.Context) error { return m.graph.Save(c, path) })
	}
	changing.Lock()
	undone, damage := m.trainer.undone, m.trainer.damage
	changing.Unlock()
	err := write(damage)

	changing.Lock()
	defer changing.Unlock()
	if err == nil && m.trainer.undone != undone {
		err = write(m.trainer.damage)
	}
	return err
}
