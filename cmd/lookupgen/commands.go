package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/lookupgen/lookupgen/cmd/lookupgen/internal/build"
	"github.com/lookupgen/lookupgen/gen"
	"github.com/lookupgen/lookupgen/internal/release"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// profiled is the flag of every command that takes a spec.
type profiled struct {
	Profile string `placeholder:"NAME" help:"Change the spec's tables as this one of its profiles says."`
}

// load reads a spec, and prints its warnings.
func (p profiled) load(spec string) (*gen.Job, error) {
	job, err := gen.LoadProfile(spec, p.Profile)
	if err != nil {
		return nil, err
	}
	warn(job.Warnings())
	return job, nil
}

func warn(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, warning)
	}
}

// checkOutput refuses a URL, which would make a local folder.
func checkOutput(path string) error {
	if err := setting.CheckLocalPath(path); err != nil {
		return misuse{fmt.Errorf("lookupgen: -o: %w", err)}
	}
	return nil
}

type buildCommand struct {
	profiled
	Spec   string `arg:"" help:"The spec."`
	Output string `short:"o" placeholder:"FILE" help:"The binary, or a folder for it. By default it has the spec's name."`
	Spark  bool   `help:"Write to the folder -o a binary for Spark's executors, and the Python module that runs it there."`
}

func (c *buildCommand) Run(ctx context.Context) error {
	if err := checkOutput(c.Output); err != nil {
		return err
	}
	job, err := c.load(c.Spec)
	if err != nil {
		return err
	}
	if c.Spark {
		return buildForSpark(ctx, job, c.Output)
	}
	output := c.Output
	if info, err := os.Stat(output); output == "" || os.IsPathSeparator(output[len(output)-1]) ||
		err == nil && info.IsDir() {
		output = filepath.Join(output, build.Executable(job.Name(), cmp.Or(os.Getenv("GOOS"), runtime.GOOS)))
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name the binary with -o", output)
	}
	if err := build.Binary(ctx, job, output); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "built", output)
	return nil
}

func buildForSpark(ctx context.Context, job *gen.Job, folder string) error {
	job, module, err := job.ForSpark()
	if err != nil {
		return err
	}
	binary := filepath.Join(folder, job.Name())
	python := filepath.Join(folder, strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(job.Name())+".py")
	if err = build.Binary(ctx, job, binary); err == nil {
		err = os.WriteFile(python, module, 0o666)
	}
	if err == nil {
		fmt.Fprintln(os.Stderr, "built", binary, "and", python)
	}
	return err
}

type runCommand struct {
	profiled
	Spec  string   `arg:"" passthrough:"partial" help:"The spec."`
	Flags []string `arg:"" optional:"" help:"The job's flags; --help here lists them."`
}

func (c *runCommand) Run(ctx context.Context) error {
	if strings.HasPrefix(c.Spec, "-") {
		return misuse{fmt.Errorf("lookupgen: the spec comes before the job's flags, such as %s", c.Spec)}
	}
	if err := c.takeProfile(); err != nil {
		return err
	}
	job, err := c.load(c.Spec)
	if err != nil {
		return err
	}
	binary, err := build.Cached(ctx, job, func() {
		if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			fmt.Fprintln(os.Stderr, "building", job.Name())
		}
	})
	if err != nil {
		return err
	}
	return execJob(binary, c.Flags)
}

// takeProfile finds a --profile that follows the spec, and removes it from the job's flags.
func (c *runCommand) takeProfile() error {
	var others []string
	for rest := c.Flags; len(rest) > 0; rest = rest[1:] {
		name, profile, hasValue := strings.Cut(rest[0], "=")
		switch {
		case name != "--profile" && name != "-profile":
			others = append(others, rest[0])
			continue
		case !hasValue && len(rest) == 1:
			return misuse{errors.New("lookupgen: --profile takes the name of one of the spec's profiles")}
		case !hasValue:
			rest = rest[1:]
			profile = rest[0]
		}
		if c.Profile != "" && c.Profile != profile {
			return misuse{errors.New("lookupgen: --profile is given twice, and a job has only one")}
		}
		c.Profile = profile
	}
	c.Flags = others
	return nil
}

type generateCommand struct {
	profiled
	Spec    string `arg:"" help:"The spec."`
	Output  string `short:"o" placeholder:"DIR" help:"The package's folder. By default it has the package's name."`
	Package string `placeholder:"NAME" help:"The package's name. By default it is made from the spec's."`
	Check   bool   `help:"Write nothing; print the diff and exit 1 if the folder is stale."`
}

func (c *generateCommand) Run() error {
	if err := checkOutput(c.Output); err != nil {
		return err
	}
	job, err := c.load(c.Spec)
	if err != nil {
		return err
	}
	name := cmp.Or(c.Package, job.PackageName())
	files, err := job.Generate(name)
	if err != nil {
		return err
	}
	dir := cmp.Or(c.Output, name)
	if !c.Check {
		return files.Write(dir)
	}
	changes, err := files.Diff(dir)
	if err != nil || len(changes) == 0 {
		return err
	}
	fmt.Print(string(changes))
	if c.Profile != "" {
		return fmt.Errorf("%s is stale; generate it again from %s with --profile %s", dir, c.Spec, c.Profile)
	}
	return fmt.Errorf("%s is stale; generate it again from %s", dir, c.Spec)
}

type checkCommand struct {
	profiled
	Specs []string `arg:"" name:"spec" help:"The specs."`
}

func (c *checkCommand) Run() (mistakes error) {
	for _, spec := range c.Specs {
		mistakes = errors.Join(mistakes, c.check(spec))
	}
	return mistakes
}

// check checks every profile, unless the flag names one.
func (c *checkCommand) check(spec string) error {
	if c.Profile != "" {
		_, err := c.load(spec)
		return err
	}
	warnings, err := gen.Check(spec)
	warn(warnings)
	return err
}

type explainCommand struct {
	profiled
	Spec string `arg:"" help:"The spec."`
}

func (c *explainCommand) Run() error {
	job, err := c.load(c.Spec)
	if err == nil {
		_, err = fmt.Print(job.Explain())
	}
	return err
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("lookupgen", release.Version(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	return err
}
