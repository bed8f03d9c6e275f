package edit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/rowedit"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore/read"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/update"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// Every mode starts by writing a patch of the new values. Merge-on-read keeps it. Delete-insert, like a move to another
// partition, copies the patched rows to a new file and deletes them from the old. Copy-on-write compacts the result at
// the commit.

// filePass is a pass over one file.
type filePass struct {
	*updater
	pass    *update.Pass
	patcher format.Patcher
	file    *workingFile
	// inFile has the indexes of the updated columns that the file holds or gains, and inFolders the indexes of the
	// columns that name its folders.
	inFile, inFolders []int
	// leaving has the rows that are written whole, by their new folder.
	leaving map[string][]int64
}

// patch applies a pass to a file, and returns the new files that rows have moved to.
func (u *updater) patch(
	ctx context.Context, pass *update.Pass, patcher format.Patcher, f *workingFile,
) ([]*workingFile, error) {
	ruledOut := u.isRuledOut(pass, f)
	if ruledOut && !u.adds() {
		return nil, nil
	}
	p := &filePass{updater: u, pass: pass, patcher: patcher, file: f, leaving: map[string][]int64{}}
	var values *tablelog.NewFile
	var gains bool
	err := read.With(&f.File, func(o *read.Object) error {
		screen, lacked, err := p.inspect(o)
		var edits *rowedit.Stream
		if err == nil {
			edits, err = u.edits(ctx, pass, o, ruledOut, screen)
		}
		if err != nil {
			return err
		}
		f.newColumns = append(slices.Clip(f.newColumns), lacked...)
		gains = lacked != nil
		if !gains {
			if first, _ := edits.Peek(); first == nil {
				return edits.Err()
			}
		}
		values, err = p.writeValues(o, edits)
		return err
	})
	if err != nil {
		return nil, err
	}
	made, err := p.moveRows(values)
	if err == nil && u.plan.Mode == update.DeleteInsert && values != nil {
		values = nil
		if gains {
			err = read.With(&f.File, func(o *read.Object) (err error) {
				values, err = p.writeValues(o, rowedit.StreamOf())
				return err
			})
		}
	}
	f.addPatch(values)
	if err == nil && made != nil {
		err = p.deleteLeaving()
	}
	return made, err
}

func pick[T any](all []T, indexes []int) (picked []T) {
	for _, at := range indexes {
		picked = append(picked, all[at])
	}
	return picked
}

// inspect finds where each updated column is kept. It returns what those places cannot hold, and the columns that the
// file gains.
func (p *filePass) inspect(o *read.Object) (_ flow.Screen, lacked []*schema.Column, err error) {
	columns := p.plan.Updated.Read()
	_, has, err := p.patcher.Screen(o, columns)
	if err != nil {
		return nil, nil, err
	}
	for i, c := range columns {
		isPartition := format.IsPartition(o, c)
		if isPartition {
			p.inFolders = append(p.inFolders, i)
		} else if _, isAbove := format.FolderValue(o, c); isAbove && !has[i] {
			return nil, nil, fmt.Errorf(
				"column %q comes from a folder that the whole table is in; to move rows, "+
					"update the dataset above that folder", c.Name)
		} else if !has[i] {
			lacked = append(lacked, c)
		}
		if has[i] || !isPartition {
			p.inFile = append(p.inFile, i)
		}
	}
	screen, _, err := p.patcher.Screen(o, pick(columns, p.inFile))
	return func(vectors []column.Vector, n int, report func(int, error)) {
		screen(pick(vectors, p.inFile), n, report)
		for row := 0; row < n && p.inFolders != nil; row++ {
			if _, err := p.folderOf(vectors, row); err != nil {
				report(row, err)
			}
		}
	}, lacked, err
}

// folderOf returns the folder of a row with these new values.
func (p *filePass) folderOf(values []column.Vector, row int) (string, error) {
	folders := strings.Split(path.Dir(p.file.Name), "/")
	var e value.Eval
	for _, i := range p.inFolders {
		c := &p.plan.Updated.Columns[i]
		spelled := ""
		if isKnown := !values[i].IsNull(row); isKnown && c.Type.IsTimestamp() {
			spelled = value.TextFromTimestamp(&e, values[i].(*column.Fixed[int64]).At(row), c.Type.Precision,
				c.Type.Kind == schema.Timestamptz)
		} else if isKnown {
			spelled = value.Folder(&e, new(text.Writer).Spell(values[i], row, c.Type), c.Path()[0])
		}
		for at, folder := range folders {
			for name := range hive.Folders(folder + "/") {
				if schema.Fold(name) != schema.Fold(c.Path()[0]) {
					continue
				}
				var err error
				folders[at], err = folderFor(name, spelled, !values[i].IsNull(row), c)
				if err != nil {
					return "", err
				}
			}
		}
	}
	return path.Join(folders...), e.Finish()
}

// folderFor returns the name of a folder that reads back as a column's value.
func folderFor(name, text string, isKnown bool, c *schema.Column) (string, error) {
	if !isKnown || !slices.Contains(c.Nulls, text) {
		return hive.Folder(name, text, isKnown), nil
	}
	folder, can := hive.Literal(name, text)
	if !can || c.Type.Kind != schema.String {
		return "", fmt.Errorf("column %q: %q is among its nulls, so its folder would read back as NULL", c.Name, text)
	}
	return folder, nil
}

// writeValues writes the patch of the columns in the file, if there are any, and notes the rows that leave.
func (p *filePass) writeValues(o *read.Object, edits *rowedit.Stream) (*tablelog.NewFile, error) {
	own := path.Dir(p.file.Name)
	columns := pick(p.plan.Updated.Read(), p.inFile)
	narrowed := &rowedit.Stream{Fetch: func() (*rowedit.Edits, error) {
		some, _, _ := edits.Take(math.MaxInt64)
		if some == nil {
			return nil, cmp.Or(edits.Err(), io.EOF)
		}
		for row := 0; row < len(some.Positions) && (p.inFolders != nil || p.plan.Mode == update.DeleteInsert); row++ {
			folder := own
			if p.inFolders != nil {
				folder, _ = p.folderOf(some.Values, row) // it has been screened
			}
			if folder != own || p.plan.Mode == update.DeleteInsert {
				p.leaving[folder] = append(p.leaving[folder], some.Positions[row])
			}
		}
		return &rowedit.Edits{Positions: some.Positions, Values: pick(some.Values, p.inFile)}, nil
	}}
	if columns == nil {
		for some, _, _ := narrowed.Take(math.MaxInt64); some != nil; {
			some, _, _ = narrowed.Take(math.MaxInt64)
		}
		return nil, narrowed.Err()
	}
	p.pass.Encoded(namesOf(columns)...)
	return p.write(p.file, p.pass.Work, "", func(to io.Writer) error {
		return p.patcher.Patch(to, o, columns, narrowed)
	})
}

// moveRows copies the rows that leave, with their new values, to a file in each of their folders.
func (p *filePass) moveRows(values *tablelog.NewFile) (made []*workingFile, err error) {
	patched := *p.file
	patched.addPatch(values)
	for folders := range slices.Chunk(slices.Sorted(maps.Keys(p.leaving)), filestore.MaxOpenFiles) {
		var copies []*format.Copy
		for _, folder := range folders {
			copies = append(copies, &format.Copy{Positions: p.leaving[folder]})
		}
		written, err := p.copyRows(p.patcher, &patched, copies, p.pass.Work)
		if err != nil {
			return nil, err
		}
		for i, folder := range folders {
			moved := &workingFile{
				File: tablelog.File{Name: folder}, source: p.file.source, isNew: true, needsName: true,
			}
			moved.replace(written[i])
			made = append(made, moved)
		}
	}
	return made, nil
}

func (p *filePass) deleteLeaving() error {
	positions := slices.Concat(slices.Collect(maps.Values(p.leaving))...)
	slices.Sort(positions)
	if !p.keepsPatches {
		p.file.deleted = slices.Concat(p.file.deleted, positions)
	}
	return read.With(&p.file.File, func(o *read.Object) error {
		deletes, err := p.write(p.file, p.pass.Work, "", func(to io.Writer) error {
			return p.patcher.Patch(to, o, nil, rowedit.StreamOf(&rowedit.Edits{Positions: positions}))
		})
		p.file.addPatch(deletes)
		return err
	})
}
