package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

func (c *Command) printHelp(to io.Writer, set *flagSet) {
	usage := c.Name + " [flags]"
	if c.isUpdate() || c.mayHaveDatasets() {
		usage += "\n       " + c.Name + " compact [flags]   folds pending changes into plain files, " +
			"and gives old files the new columns"
	}
	if c.mayHaveDatasets() {
		usage += "\n       " + c.Name + " adopt [flags]     records a dataset's folder as it is now"
	}
	description := c.Description
	if description != "" {
		description += "\n"
	}
	columns := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(columns, `Usage: %s

%s%s. Built by lookupgen.

%s
Values in brackets apply without the flag. In a setting, ${NAME} and ${NAME:-default}
come from the parameters, or else the environment, and ${file:PATH} is what that file holds.
Exit status: 0 done, 1 failed, 2 wrong flags.
`, usage, description, c.describe(), set.help.String())
	_ = columns.Flush()
}

// describe says what the job does.
func (c *Command) describe() string {
	if c.Outputs == nil {
		return "Joins " + strings.Join(c.Joins, ", ")
	}
	var outputs []string
	for _, output := range c.Outputs {
		outputs = append(outputs, output.Table().Name)
	}
	stream, output := c.Inputs[0].Table().Name, strings.Join(outputs, ", ")
	if stream == "" && len(c.Joins) > 0 {
		return "Joins " + strings.Join(c.Joins, ", ") + " to " + output + ", and updates that in place"
	} else if stream == "" {
		return "Updates " + output
	}
	work := "Reads " + stream
	if len(c.Joins) > 0 {
		work += ", joins " + strings.Join(c.Joins, ", ") + ","
	}
	if c.isUpdate() {
		return work + " and updates " + output
	}
	return work + " and writes " + output
}
