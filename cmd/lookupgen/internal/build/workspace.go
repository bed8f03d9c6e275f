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
// over a folder beside the file that names its functions, from where internal packages can be imported. It returns the
// folder to build in, and the end of the command.
func besideFunctions(ctx context.Context, job *gen.Job, dir string) (from string, args []string, err error) {
	from, err = realPath(job.FunctionsFolder())
	if err == nil {
		err = writeWorkspace(ctx, job.FunctionsFolders(), dir)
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

func writeWorkspace(ctx context.Context, folders []string, dir string) error {
	own, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return err
	}
	runtime, err := modfile.ParseLax("go.mod", own, nil)
	if err != nil {
		return err
	}
	listed, err := listModules(ctx, folders)
	if err != nil {
		return err
	}
	dirs := map[string]string{}
	uses, goVersion, hasRuntime := "", runtime.Go.Version, false
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var module struct{ Path, Dir, GoVersion string }
		if err := decoder.Decode(&module); err != nil {
			return err
		}
		if first, isListed := dirs[module.Path]; isListed && first == module.Dir {
			continue
		} else if isListed {
			return fmt.Errorf("the job's functions are in two Go modules named %s: %s and %s", module.Path, first,
				module.Dir)
		}
		dirs[module.Path] = module.Dir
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

// listModules returns the main Go modules of some folders, as one JSON object after another.
func listModules(ctx context.Context, folders []string) (listed []byte, err error) {
	for _, folder := range folders {
		command := exec.CommandContext(ctx, "go", "list", "-m", "-json")
		command.Stderr = os.Stderr
		if command.Dir, err = realPath(folder); err != nil {
			return nil, err
		}
		modules, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("finding the Go module of %s: %w", command.Dir, err)
		}
		listed = append(listed, modules...)
	}
	return listed, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
