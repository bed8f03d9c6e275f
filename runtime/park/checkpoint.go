package park

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// token is what a checkpoint's commit holds. There is none while no row is parked, so that the spec may then change.
type token struct {
	Version     int      `json:"version"`
	Fingerprint []string `json:"fingerprint"`
	Scope       *scope   `json:"entries"`
	Files       []file   `json:"files"`
}

// file has entries up to the sequence Last.
type file struct {
	checkpoint.Journal
	Last int64 `json:"last_entry"`
}

// files is the entries in a checkpoint. A file is only added to, and is removed once all of its entries have left.
type files struct {
	in        *checkpoint.Checkpoint
	list      []file
	unwritten []byte
	// isTidy is set if the checkpoint has no other files of parked rows.
	isTidy bool
}

const filePrefix, fileSuffix = "parked-", ".rows"

// Restore implements commit.Participant.
func (s *session) Restore(from *checkpoint.Checkpoint, encoded []byte) error {
	s.files = &files{in: from}
	if encoded == nil {
		return nil
	}
	saved := token{Scope: s.scopes[0]}
	switch err := json.Unmarshal(encoded, &saved); {
	case saved.Version > formatVersion:
		return disk.TooNew("its parked rows have", saved.Version, formatVersion)
	case !slices.Equal(saved.Fingerprint, s.fingerprint()):
		return fmt.Errorf("its parked rows do not fit this spec, and are left as they are:\n"+
			"  they are of the join %s\n  the job parks those of the join %s\n"+
			"Run the earlier spec until no row is parked, or start again with a new checkpoint and output",
			strings.Join(saved.Fingerprint, " and of "), strings.Join(s.fingerprint(), " and of "))
	case err != nil || saved.Scope != s.scopes[0] || len(saved.Scope.Done) != len(s.List):
		return errDamaged
	}
	s.files.list = saved.Files
	for _, f := range saved.Files {
		err := from.Replay(f.Journal, func(entries *io.SectionReader) error {
			return s.restore(saved.Scope, entries, entries.Size())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// token returns nil if no row is parked. It follows a flush.
func (s *session) token() any {
	c, f := s.scopes[0], s.files
	for len(f.list) > 0 && f.list[0].Last < c.oldest() {
		f.list, f.isTidy = f.list[1:], false
	}
	if c.isEmpty() {
		return nil
	}
	return token{Version: formatVersion, Fingerprint: s.fingerprint(), Scope: c, Files: f.list}
}

// flush writes the entries up to a sequence.
func (f *files) flush(last int64) error {
	const fullBytes = 4 << 20
	if len(f.unwritten) == 0 {
		return nil
	}
	if len(f.list) == 0 || f.list[len(f.list)-1].Size >= fullBytes {
		// The sequence starts again when no row is parked, so it alone could name a file of the commit before.
		name := fmt.Sprintf("%s%d-%d%s", filePrefix, f.in.Last().Number, last, fileSuffix)
		f.list = append(f.list, file{Journal: checkpoint.Journal{Name: name}})
	}
	newest := &f.list[len(f.list)-1]
	newest.Last = last
	return f.in.Append(&newest.Journal, func(to io.Writer) error {
		_, err := to.Write(f.unwritten)
		f.unwritten = f.unwritten[:0]
		return err
	})
}

// removeUnused removes, as far as it can, the files that the last commit does not name.
func (f *files) removeUnused() {
	if f.isTidy {
		return
	}
	f.isTidy = true
	names, _ := f.in.Disk.List(f.in.Folder)
	for _, name := range names {
		isUsed := slices.ContainsFunc(f.list, func(used file) bool { return used.Name == name })
		if strings.HasPrefix(name, filePrefix) && strings.HasSuffix(name, fileSuffix) && !isUsed {
			_ = f.in.Disk.Remove(f.in.Path(name))
		}
	}
}
