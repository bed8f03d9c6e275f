package cli

import (
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/exec"
	"github.com/lookupgen/lookupgen/runtime/internal/trace"
)

func (s *flagSet) addDryRun(f *Flags) {
	s.BoolVar(&f.DryRun, "dry-run", false, "")
	s.describe("dry-run", "do the work and report it, but change nothing", "")
	s.Func("trace", "", func(at string) (err error) {
		if f.Trace != nil {
			return errors.New("a run traces one row")
		}
		f.Trace, err = trace.Of(at)
		return err
	})
	s.describe("trace", "print the way of the row at this `place`, such as orders.csv:137, and change nothing", "")
}

// startTrace makes a run with --trace a dry run, which finds its row wherever a checkpoint has got to.
func startTrace(f *Flags) error {
	switch {
	case f.Trace == nil:
		return nil
	case f.Adopt || f.Compact:
		return setting.Misusef("--trace follows a row, and adopt and compact take none through the job")
	case f.Limit != exec.NoLimit:
		return setting.Misusef("--trace reads as far as its row needs, so it takes no --limit")
	}
	f.DryRun, f.Quiet = true, true
	f.Checkpoint, f.Metrics, f.Log, f.Stats = "", "", "", ""
	return nil
}

// settleDryRun changes the settings that a dry run or a trace cannot keep. It follows their resolution.
func (c *Command) settleDryRun(f *Flags) {
	if f.Trace != nil {
		for _, input := range c.Inputs {
			readToPresentEnd(input)
		}
	}
	// Outside the group, its own rows could not be told from another job's.
	if f.DryRun && c.Inputs[0].Caps().JoinGroup != nil {
		for _, output := range c.Outputs {
			AllowStoredRows(output)
		}
	}
}

func readToPresentEnd(input flow.Source) {
	values := input.Table().Settings
	delete(values, connector.Follow.Name)
	delete(values, connector.Group.Name)
	if !input.Caps().SupportsGroups {
		return
	}
	values[connector.Stop.Name] = []string{"end"}
	if connector.Start.In(values) == connector.Latest {
		delete(values, connector.Start.Name)
	}
}

// AllowStoredRows has an output that the job would create take an append instead.
func AllowStoredRows(output flow.Output) {
	takes, values := output.Settings(), output.Table().Settings
	at := slices.IndexFunc(takes, func(s *setting.Setting) bool { return s.Name == connector.Write.Name })
	if at < 0 || output.Caps().NoEpoch {
		return
	}
	mode := takes[at].Default
	if given := values[connector.Write.Name]; given != nil {
		mode = given[0]
	}
	if mode == "" || mode == "create" {
		values[connector.Write.Name] = []string{"append"}
	}
}
