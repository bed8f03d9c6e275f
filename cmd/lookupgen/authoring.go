package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/lookupgen/lookupgen/cmd/lookupgen/internal/build"
	"github.com/lookupgen/lookupgen/cmd/lookupgen/internal/infer"
	"github.com/lookupgen/lookupgen/gen"
)

type initCommand struct {
	Samples []string `arg:"" name:"sample" help:"NAME=PATH of CSV, JSON, Parquet or Arrow, or NAME=URL#TABLE of PostgreSQL or MySQL. The first is the stream."`
}

func (c *initCommand) Run(ctx context.Context) error {
	spec, err := infer.Spec(ctx, c.Samples)
	if err != nil {
		return err
	}
	if _, err := fmt.Print(spec); err != nil {
		return err
	}
	_, err = gen.Read("the spec above", strings.NewReader(spec))
	return err
}

type testCommand struct {
	profiled
	Specs []string `arg:"" name:"spec" help:"The specs."`
}

func (c *testCommand) Run(ctx context.Context) (mistakes error) {
	var failed, all int
	for _, spec := range c.Specs {
		job, err := c.load(spec)
		var tests []gen.Test
		if err == nil {
			job, tests, err = job.Tests()
		}
		mistakes = errors.Join(mistakes, err)
		if tests == nil {
			continue
		}
		binary, err := build.Cached(ctx, job, func() {})
		if err != nil {
			return err
		}
		for _, test := range tests {
			all++
			if err := test.Run(ctx, binary); err != nil {
				failed++
				fmt.Printf("FAIL %s:%d: %s\n    %s\n", spec, test.Line, test.Name,
					strings.ReplaceAll(err.Error(), "\n", "\n    "))
			} else {
				fmt.Printf("ok   %s: %s\n", spec, test.Name)
			}
		}
	}
	switch {
	case mistakes != nil:
		return mistakes
	case all == 0:
		return errors.New("there are no tests; a spec lists them under tests, each with given and expect")
	case failed > 0:
		return fmt.Errorf("%d of %d tests failed", failed, all)
	}
	return nil
}

type schemaCommand struct{}

func (schemaCommand) Run() error {
	_, err := os.Stdout.Write(gen.Schema())
	return err
}
