package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"

	"strewn"
)

func fingerprintFile(path string) (string, error) {
	digest := sha256.New()
	err := copyFile(digest, path)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// fingerprintONNX covers the weights too, since they may be in other files.
func fingerprintONNX(path string) (string, error) {
	digest := sha256.New()
	if err := copyFile(digest, path); err != nil {
		return "", err
	}
	err := strewn.Scope(func(c *strewn.Context) error {
		graph, err := strewn.MapGraph(c, path)
		for _, name := range graph.InitializerNames() {
			if err == nil {
				err = copyFloats(c, digest, graph.Initializer(c, name))
			}
		}
		return err
	})
	return hex.EncodeToString(digest.Sum(nil)), err
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// copyFloats writes a tensor's elements as f32, some rows at a time, so that a large table is never copied
// whole.
func copyFloats(c *strewn.Context, to io.Writer, t *strewn.Tensor) error {
	const pieceElements = 1 << 16
	if t.NDim() == 0 || t.Size() == 0 {
		t = c.Reshape(t, t.Size())
	}
	rows := t.Extent(0)
	for start := 0; start < rows; {
		stop := start + 1 + pieceElements/(t.Size()/rows)
		piece := c.Slice(t, 0, start, stop, 1)
		values, err := strewn.Values[float32](c, piece)
		if piece.Close(); err == nil {
			err = binary.Write(to, binary.LittleEndian, values)
		}
		if err != nil {
			return err
		}
		start = stop
	}
	return nil
}
