// Command lookupgen compiles a spec of a stream join into a dedicated binary.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/lookupgen/lookupgen/gen"
)

type commands struct {
	Init       initCommand       `cmd:"" help:"Print a first spec, with types and joins inferred from samples."`
	Build      buildCommand      `cmd:"" help:"Write the dedicated static binary. Needs only Go; honours GOOS and GOARCH."`
	Run        runCommand        `cmd:"" help:"Build the job, or find it in the cache, and run it."`
	Generate   generateCommand   `cmd:"" help:"Write the job's Go package, for go generate."`
	Check      checkCommand      `cmd:"" help:"Report every mistake in specs and their profiles."`
	Explain    explainCommand    `cmd:"" help:"Print the plan of a job."`
	Diff       diffCommand       `cmd:"" help:"Say what a change of a spec does to the output, the checkpoint and the sink."`
	Repair     repairCommand     `cmd:"" help:"Print the spec that mends an output after a joined table was corrected."`
	Test       testCommand       `cmd:"" help:"Run the tests in specs, which need no store."`
	Schema     schemaCommand     `cmd:"" help:"Print the JSON Schema of a spec, for editors."`
	Completion completionCommand `cmd:"" help:"Print the completion script for a shell."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

const (
	exitFailed = 1
	exitMisuse = 2
)

// misuse is an error in the arguments.
type misuse struct{ error }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	parser := kong.Must(new(commands), kong.Name("lookupgen"),
		kong.Description("Compiles a YAML spec of a stream join into a dedicated binary.\n\nExit status: 0 done, "+
			"1 failed, 2 wrong spec or flags."))
	switch {
	case len(args) == 0 || args[0] == "help":
		args = append(slices.Clone(args[min(1, len(args)):]), "--help")
	case args[0] == "--version":
		args = []string{"version"}
	case args[0] == "adopt" || args[0] == "compact":
		fmt.Fprintf(os.Stderr, "lookupgen: %s is a command of a job, as in: lookupgen run SPEC %[1]s\n", args[0])
		return exitMisuse
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "lookupgen: %v; see lookupgen --help\n", err)
		return exitMisuse
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command.BindTo(ctx, (*context.Context)(nil))
	switch err := command.Run(); {
	case err == nil:
		return 0
	case errors.As(err, new(gen.Mistakes)), errors.As(err, new(misuse)):
		fmt.Fprintln(os.Stderr, err)
		return exitMisuse
	default:
		fmt.Fprintln(os.Stderr, "lookupgen:", err)
		return exitFailed
	}
}
