// Package install tests lookupgen from outside its checkout, by the commands that the docs show.
package install

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// home has the unpacked release archive, in lookupgen/.
var home string

func TestMain(m *testing.M) {
	var err error
	if home, err = os.MkdirTemp("", "lookupgen-install-"); err == nil {
		_, err = shell("../..", fmt.Sprintf(`tools/dist %q %s/%s; cd %[1]q
			if command -v sha256sum; then sha256sum -c checksums.txt; else shasum -a 256 -c checksums.txt; fi
			tar -xzf lookupgen-*.tar.gz`, home, runtime.GOOS, runtime.GOARCH))
	}
	status := 1
	if err == nil {
		status = m.Run()
	}
	if err = errors.Join(err, os.RemoveAll(home)); err != nil {
		log.Print(err)
	}
	os.Exit(status)
}

// shell returns the standard output of a script, which finds the archive's lookupgen.
func shell(dir, script string) (string, error) {
	var stderr strings.Builder
	command := exec.Command("bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(os.Environ(), "PATH="+filepath.Join(home, "lookupgen")+":"+os.Getenv("PATH"),
		"GOBIN="+filepath.Join(home, "installed"))
	printed, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s\n%w: %s%s", script, err, printed, &stderr)
	}
	return string(printed), err
}

func run(t *testing.T, dir, script string) string {
	t.Helper()
	printed, err := shell(dir, script)
	if err != nil {
		t.Fatal(err)
	}
	return printed
}

var block = regexp.MustCompile("(?s)(?:`([^`\\s]+)`:\n\n)?```(\\w*)\n(.*?)```")

// follow does in dir what a page says. A block after `NAME`: is that file, or after "Add to `NAME`:" its end; one of sh
// is run, and one of text is what that printed.
func follow(t *testing.T, page, dir string, replacer *strings.Replacer) {
	t.Helper()
	content, err := os.ReadFile("../../" + page)
	if err != nil {
		t.Fatal(err)
	}
	var printed string
	for _, match := range block.FindAllStringSubmatch(string(content), -1) {
		switch name, language, text := match[1], match[2], match[3]; {
		case language == "sh":
			printed = run(t, dir, replacer.Replace(text))
		case language == "text" && printed != text:
			t.Errorf("%s shows\n%sand the command printed\n%s", page, text, printed)
		case name != "" && language != "text":
			redirect := map[bool]string{true: ">>", false: ">"}[strings.Contains(string(content), "Add to "+match[0])]
			run(t, dir, fmt.Sprintf("mkdir -p %q; cat %s %q <<'END'\n%sEND", filepath.Dir(name), redirect, name, text))
		}
	}
}

func TestTheTutorialRunsWithTheToolOfAnArchive(t *testing.T) {
	follow(t, "docs/tutorial.md", t.TempDir(), strings.NewReplacer())
}

func TestTheReadmeRunsInACloneOfAGitURL(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, fmt.Sprintf(`cp -R %q origin; cd origin; git init -q; git add -A
		git -c user.name=test -c user.email=test@example.com commit -qm test
		git clone -q "file://$PWD" ../clone`, filepath.Join(home, "lookupgen", "module")))
	follow(t, "README.md", dir+"/clone", strings.NewReplacer("make test", ":", "\nlookupgen ", "\n$GOBIN/lookupgen "))
	if got := run(t, dir+"/clone",
		"cp -R specs ..; cd ..; $GOBIN/lookupgen run specs/orders/orders.yaml"); !strings.Contains(got,
		"1002,2026-03-02,Dune Lodge,NA,Stoneware mug,12.00") {
		t.Errorf("the join gave %s", got)
	}
}

func TestAFreshPipelineBuildsWithACustomStoreAndAFunction(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, fmt.Sprintf("mkdir shop; cp -R %q lookupgen", filepath.Join(home, "lookupgen", "module")))
	follow(t, "docs/pipelines.md", dir+"/shop", strings.NewReplacer())
	want := run(t, dir+"/shop", "go run .")
	for name, script := range map[string]string{
		"vendoring": "go mod vendor; rm -r priced; go generate; go run -mod=vendor .; rm -r vendor",
		"go.work": "(cd ..; go work init shop lookupgen); rm -r priced; go generate; go vet ./...; go run .; " +
			"rm ../go.work*",
	} {
		if got := run(t, dir+"/shop", script); got != want {
			t.Errorf("under %s it printed %q, not %q", name, got, want)
		}
	}
	got := run(t, dir+"/shop",
		`sed 's/^name: priced/name: second/' priced.yaml > second.yaml; lookupgen generate second.yaml
		! lookupgen generate second.yaml -o priced 2>&1; go vet ./...
		sed -i.old 's/RunGoGenerateV/RunGoGenerateV9/' ../lookupgen/runtime/job/job.go; ! go build . 2>&1`)
	if !strings.Contains(got, "the package of another spec") ||
		!strings.Contains(got, "undefined: job.IfUndefinedRunGoGenerate") {
		t.Errorf("it printed %s", got)
	}
}

func TestTheTestsOfTheExamplesPass(t *testing.T) {
	if got := run(t, "../..", "lookupgen test specs/*/*.yaml"); !strings.HasPrefix(got, "ok ") {
		t.Errorf("it printed %s", got)
	}
}

func TestTooOldAGoIsNamed(t *testing.T) {
	got := run(t, t.TempDir(), fmt.Sprintf(`printf '#!/bin/sh\necho go1.21.0\n' > go; chmod +x go
		! PATH=$PWD:$PATH lookupgen build %q 2>&1`, filepath.Join(home, "lookupgen/module/specs/orders/orders.yaml")))
	if !strings.Contains(got, "or later") || !strings.Contains(got, "this is go1.21.0") {
		t.Errorf("it printed %s", got)
	}
}
