package main

import (
	"errors"
	"fmt"

	"github.com/lookupgen/lookupgen/gen"
)

type repairCommand struct {
	profiled
	Spec   string `arg:"" help:"The spec of the job that has written the output."`
	Table  string `arg:"" help:"The joined table that was corrected."`
	Output string `placeholder:"NAME" help:"The output to repair, if several depend on the table."`
}

func (c *repairCommand) Run() error {
	job, err := c.load(c.Spec)
	if err != nil {
		return err
	}
	spec, err := job.Repair(c.Table, c.Output)
	if err != nil {
		return fmt.Errorf("lookupgen: %w", err)
	}
	_, err = fmt.Print(spec)
	return err
}

type diffCommand struct {
	profiled
	Old string `arg:"" help:"The spec that is deployed."`
	New string `arg:"" help:"The spec that is to take its place."`
}

// Run prints no warning of the old spec, which can no longer be mended.
func (c *diffCommand) Run() error {
	before, errOfOld := gen.LoadProfile(c.Old, c.Profile)
	after, errOfNew := c.load(c.New)
	if err := errors.Join(errOfOld, errOfNew); err != nil {
		return err
	}
	difference := before.Diff(after)
	if _, err := fmt.Print(difference); err != nil || difference.IsCompatible() {
		return err
	}
	return errors.New("the new job cannot go on where the old one has left off")
}
