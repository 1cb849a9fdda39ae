// Bench times calls as Go programs write them, by the protocol of benchmarks/bindings/README.md.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"time"

	"strewn"
)

func answer(c *strewn.Context, w *workload, line string) (float64, error) {
	var (
		verb, name   string
		first, count int
	)
	fields, _ := fmt.Sscan(line, &verb, &name, &first, &count)
	call := calls[name]
	switch {
	case call != nil && verb == "check" && fields == 3:
		return check(c, w, call, first)
	case call != nil && verb == "time" && fields == 4:
		start := time.Now()
		for n := first; n < first+count; n++ {
			err := c.Scope(func(c *strewn.Context) error {
				_, err := call(c, w, w.ids(n))
				return err
			})
			if err != nil {
				return 0, err
			}
		}
		return time.Since(start).Seconds(), nil
	default:
		return 0, fmt.Errorf("cannot answer %q", line)
	}
}

func check(c *strewn.Context, w *workload, call call, n int) (sum float64, err error) {
	err = c.Scope(func(c *strewn.Context) error {
		made, err := call(c, w, w.ids(n))
		if err == nil && made.tensor != nil {
			made.slice, err = strewn.Values[float32](c, made.tensor)
		}
		for _, value := range made.slice {
			sum += float64(value) * float64(value)
		}
		return err
	})
	return sum, err
}

func run(c *strewn.Context) error {
	w, err := loadWorkload(c, os.Args[1])
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		figure, err := answer(c, w, lines.Text())
		if err != nil {
			return err
		}
		fmt.Println(figure)
	}
	return lines.Err()
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: bench FILE")
	}
	if err := strewn.Scope(run); err != nil {
		log.Fatal(err)
	}
}
