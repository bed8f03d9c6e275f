package cli

import (
	"slices"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
)

// written returns the outputs, and then the table of rejects if there is one.
func (c *Command) written() []flow.Output {
	if c.RejectsInto == nil {
		return c.Outputs
	}
	return append(slices.Clip(c.Outputs), c.RejectsInto)
}

// chooseRejects drops the table of rejects from a run that does not write it, which then needs none of its settings.
func (c *Command) chooseRejects(f *Flags, set *flagSet) error {
	isReplaced := c.Rejects[setting.RejectsPath.Name] != nil
	f.WritesRejectsTable = c.RejectsInto != nil && !isReplaced && !f.DryRun && !f.Compact
	if c.RejectsInto == nil || f.WritesRejectsTable {
		return nil
	}
	prefix := flagName(c.RejectsInto.Table().Name) + "."
	isOfTable := func(each *settingFlag) bool { return each.name == prefix+each.setting.Name }
	for _, each := range set.settings {
		if each.given && isOfTable(each) && isReplaced {
			return setting.Misusef("--rejects replaces the table %s, so --%s has no effect",
				c.RejectsInto.Table().Name, each.name)
		}
	}
	set.settings = slices.DeleteFunc(set.settings, isOfTable)
	c.RejectsInto = nil
	return nil
}

// SamePlace returns the refusal of two tables that are written to one place.
func SamePlace(first, second string) error {
	return setting.Misusef("the tables %s and %s are in the same place, and each output needs its own", first, second)
}

// checkDestinations refuses two outputs in one place, where each would take the other's commits for its own.
func (c *Command) checkDestinations() error {
	writers := map[string]string{}
	for _, output := range c.written() {
		destination, name := output.Caps().Destination, output.Table().Name
		if other, isTaken := writers[destination]; isTaken && destination != "" {
			return SamePlace(other, name)
		}
		writers[destination] = name
	}
	return nil
}
