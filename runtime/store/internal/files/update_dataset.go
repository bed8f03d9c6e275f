package files

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/update"
)

// datasetHome commits through the dataset's records.
type datasetHome struct {
	*dataset.Writer
	disk, readFrom disk.FS
	root           string

	mutex  sync.Mutex
	staged []string
}

func (h *datasetHome) epoch() uint64 { return h.Epoch() }

func (h *datasetHome) newName(folder string) string { return h.NewName(folder) }

func (h *datasetHome) close() { h.Close() }

func (h *datasetHome) list() (files []*committedFile, err error) {
	listed, err := h.Entries()
	var entries []entry
	for _, e := range listed {
		entries = append(entries, entryOf(h.readFrom, h.root, e))
	}
	allowEmpty(entries, false)
	for i, e := range entries {
		files = append(files, &committedFile{Entry: listed[i], entry: e})
	}
	return files, err
}

func (h *datasetHome) stage(d *draft, of *member) (err error) {
	if d.file, d.Staged, err = h.StageCopy(of.like.Path); err != nil {
		return err
	}
	d.on, d.at = h.disk, disk.Join(h.root, d.Staged)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.staged = append(h.staged, d.Staged)
	return nil
}

// kept returns the drafts that a member's commit needs.
func (m *member) kept() []*draft {
	if m.written == nil || m.isGone {
		return m.drafts
	}
	return append([]*draft{m.written}, m.drafts...)
}

func (h *datasetHome) prepare(members []*member, work *update.Work) error {
	notePending(members, work)
	needed := map[string]bool{}
	for _, m := range members {
		for _, d := range m.kept() {
			// Pending changes and moved rows lie outside the folders that guard their original.
			takesItsPlace := m.like == m.listed && d == m.written && m.isPlain
			access, err := h.AccessFor(m.like.Path, !takesItsPlace)
			if err == nil {
				err = syncDraft(d, access)
			}
			if err != nil {
				return err
			}
			needed[d.Staged] = true
		}
	}
	for _, staged := range h.staged {
		if !needed[staged] {
			if err := h.Unstage(staged); err != nil {
				return err
			}
		}
	}
	h.staged = nil
	return nil
}

func (h *datasetHome) commit(epoch uint64, members []*member) error {
	var add []dataset.File
	var remove, columns []string
	for _, m := range members {
		if m.listed != nil && m.isTouched() {
			if err := checkUnchanged(h.disk, m.listed); err != nil && h.Assignment != nil {
				return flow.Lost{Err: err}
			} else if err != nil {
				return err
			}
		}
		if m.listed != nil && m.written != nil {
			for _, patch := range m.listed.Patches {
				remove = append(remove, patch.Path)
			}
			if sidecar := checksumOf(m.listed.Path); exists(h.disk, disk.Join(h.root, sidecar)) {
				remove = append(remove, filepath.ToSlash(sidecar))
			}
			if m.isGone || m.listed.As != "" {
				remove = append(remove, m.listed.Path)
			}
		}
		for _, d := range m.kept() {
			d.Path = m.inside
			if d != m.written || !m.isPlain {
				d.File = h.Hide(d.File, m.inside, d != m.written)
			} else {
				d.Foreign = m.listed != nil && m.listed.Foreign
			}
			add = append(add, d.File)
		}
		for _, c := range m.added {
			if column := shapeOf(c); !slices.Contains(columns, column) &&
				!slices.Contains(h.Last.Shape.Columns, column) {
				columns = append(columns, column)
			}
		}
	}
	if add == nil && remove == nil && h.Checkpoint == "" && h.Assignment == nil {
		return nil
	}
	return h.Change(epoch, add, remove, columns)
}
