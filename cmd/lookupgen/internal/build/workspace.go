package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/lookupgen/lookupgen/gen"
	"github.com/lookupgen/lookupgen/templates"
)

// besideFunctions makes a workspace of the runtime, which is unpacked in dir, and the user's modules. The job is laid
// over a folder beside its spec, from where internal packages can be imported. It returns the folder to build in, and
// the end of the command.
func besideFunctions(ctx context.Context, job *gen.Job, dir string) (from string, args []string, err error) {
	if from, err = filepath.Abs(job.FunctionsFolder()); err == nil {
		from, err = filepath.EvalSymlinks(from)
	}
	if err == nil {
		err = writeWorkspace(ctx, from, dir)
	}
	if err != nil {
		return "", nil, err
	}
	const folder = "lookupgen-job"
	files, err := job.Generate("main")
	if err != nil {
		return "", nil, err
	}
	files["main.go"] = templates.Main("")
	overlay := map[string]string{}
	for name, content := range files {
		source := filepath.Join(dir, name+".overlay")
		overlay[filepath.Join(from, folder, name)], err = source, cmp.Or(err, os.WriteFile(source, content, 0o666))
	}
	encoded, _ := json.Marshal(map[string]any{"Replace": overlay}) // it is only strings
	listing := filepath.Join(dir, "overlay.json")
	return from, []string{"-overlay", listing, "./" + folder}, cmp.Or(err, os.WriteFile(listing, encoded, 0o666))
}

func writeWorkspace(ctx context.Context, from, dir string) error {
	own, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return err
	}
	runtime, err := modfile.ParseLax("go.mod", own, nil)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "go", "list", "-m", "-json")
	command.Dir, command.Stderr = from, os.Stderr
	listed, err := command.Output()
	if err != nil {
		return fmt.Errorf("finding the Go module of %s: %w", from, err)
	}
	uses, goVersion, hasRuntime := "", runtime.Go.Version, false
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var module struct{ Path, Dir, GoVersion string }
		if err := decoder.Decode(&module); err != nil {
			return err
		}
		if version.Compare("go"+module.GoVersion, "go"+goVersion) > 0 {
			goVersion = module.GoVersion
		}
		uses += fmt.Sprintf("use %q\n", module.Dir)
		hasRuntime = hasRuntime || module.Path == runtime.Module.Mod.Path
	}
	if !hasRuntime {
		uses += "use .\n"
	}
	return os.WriteFile(filepath.Join(dir, "go.work"), []byte("go "+goVersion+"\n"+uses), 0o666)
}
