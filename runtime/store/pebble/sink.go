package pebble

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/memory"
	"github.com/lookupgen/lookupgen/runtime/internal/pebbles"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// Sink returns a table that is written. appendPart serializes the columns of its key, none of which is NULL.
func Sink[S any, P column.SetOf[S]](table *schema.Table, appendPart func(P, []byte, int, int) []byte) flow.Sink {
	return &sink{source: source{table}, appendPart: serializerOf(appendPart), manifest: describe(table)}
}

type sink struct {
	source
	appendPart   serializer
	folder, mode string
	options      flow.Options
	// manifest describes the next commit.
	manifest manifest
	// stored is the manifest that the next commit replaces, or nil.
	stored *manifest
	// current is the manifest whose rows the next commit adds to. It is stored, or nil in an overwrite.
	current *manifest

	lock     *flock.Flock
	db       *pebbles.Scratch
	cache    *memory.Reservation
	written  written
	speller  text.Writer
	key, row []byte

	// beforeTrial is the table as a trial of an upsert found it.
	beforeTrial *generation
	// hitsStoredKey is set once a row of the trial has a key that is in beforeTrial.
	hitsStoredKey bool
}

func (s *sink) Settings() []*setting.Setting {
	return connector.Pebble.Flags(connector.Sink, nil, s.table)
}

func (s *sink) generationPath() string { return filepath.Join(s.folder, s.manifest.Generation) }

func (s *sink) Caps() flow.SinkCaps {
	return flow.SinkCaps{
		Overwrites: connector.PebbleWrite.In(s.table.Settings) == "overwrite", SingleWriter: true,
		Upserts: connector.PebbleWrite.In(s.table.Settings) == "upsert",
		Claim:   s.claim, Overlap: s.overlap, Replaces: s.replacesRows,
	}
}

func (s *sink) configure(options flow.Options) {
	s.folder = connector.PebbleFolder.In(s.table.Settings)
	s.mode = connector.PebbleWrite.In(s.table.Settings)
	s.options = options
}

func (s *sink) Open(_ context.Context, options flow.Options) (epoch uint64, err error) {
	s.configure(options)
	if options.DryRun {
		s.stored, err = readManifest(s.folder)
		err = disk.UnlessMissing(err)
	} else {
		err = s.lockFolder()
	}
	if err != nil {
		return 0, s.failed(err)
	}
	if s.stored != nil && s.mode != "overwrite" {
		s.current = s.stored
		s.manifest.Epochs = s.stored.Epochs
	}
	epoch = s.manifest.Epochs[options.CheckpointID]
	if s.stored != nil && s.mode == "create" && epoch == 0 {
		return 0, s.failed(errors.New("the table exists, and write is create; set write to overwrite, " +
			"append or upsert"))
	}
	if err := s.checkColumns(); err != nil || options.DryRun {
		return epoch, s.failed(err)
	}
	if err := s.openBeforeTrial(); err != nil {
		return 0, s.failed(err)
	}
	return epoch, s.failed(s.begin())
}

// begin starts the generation of the next commit, unless that has been done.
func (s *sink) begin() error {
	if s.db != nil {
		return nil
	}
	s.manifest.Generation = generationPrefix + strings.ToLower(rand.Text()[:12])
	s.written = written{}
	s.cache.Release()
	var bytes int
	s.cache, bytes = pebbles.Reserve(s.options.Memory, true)
	err := s.makeGeneration()
	if err == nil && s.current != nil {
		err = s.startFrom(s.current)
	}
	if err == nil {
		s.db, err = pebbles.OpenScratch(s.generationPath(), bytes)
	}
	return err
}

// checkColumns refuses to add to a table that has other columns, or another key.
func (s *sink) checkColumns() error {
	current := s.current
	if current == nil ||
		slices.Equal(current.Columns, s.manifest.Columns) && slices.Equal(current.Key, s.manifest.Key) {
		return nil
	}
	return fmt.Errorf("it has the columns %s, and this job writes %s; set write to overwrite to replace it",
		current.shape(), s.manifest.shape())
}

// startFrom fills the new generation with the current one. Its SSTables never change, so they are linked.
func (s *sink) startFrom(current *manifest) error {
	entries, err := os.ReadDir(filepath.Join(s.folder, current.Generation))
	for _, entry := range entries {
		from := filepath.Join(s.folder, current.Generation, entry.Name())
		to := filepath.Join(s.generationPath(), entry.Name())
		switch {
		case err != nil || entry.Name() == readersLock:
		case strings.HasSuffix(from, ".sst"):
			err = vfs.LinkOrCopy(vfs.Default, from, to)
		default:
			err = vfs.Copy(vfs.Default, from, to)
		}
	}
	return err
}

func (s *sink) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", s.folder, err)
}

func (s *sink) Append(_ context.Context, rows *flow.Rows) error {
	defer rows.Release()
	if err := s.begin(); err != nil {
		return s.failed(err)
	}
	batch := s.db.NewBatch()
	// Merging joins the rows of a repeated key, which lets Prepare find it without a read for each row here.
	put := batch.Merge
	if s.mode == "upsert" {
		put = batch.Set
	}
	columns, deletes := s.table.Stored(), rows.Deletes(s.table)
	var err error
	for row := 0; row < rows.Len && err == nil; row++ {
		s.key = s.key[:0]
		for part := range s.table.Key {
			s.key = s.appendPart(rows.Set, s.key, part, row)
		}
		if deletes != nil && deletes[row] {
			s.written.add(s.key, 0)
			err = cmp.Or(batch.Delete(s.key, nil), s.noteIfReplacing(s.key))
			continue
		}
		s.row = appendRow(s.row[:0], columns, rows.Vectors[:len(columns)], row, &s.speller)
		s.written.add(s.key, len(s.row))
		err = cmp.Or(put(s.key, s.row, nil), s.noteIfReplacing(s.key))
	}
	if err == nil {
		err = s.db.Commit(batch)
	}
	return s.failed(errors.Join(err, batch.Close()))
}

func (s *sink) Prepare(ctx context.Context, epoch uint64) error {
	if err := s.begin(); err != nil {
		return s.failed(err)
	}
	if id := s.options.CheckpointID; id != "" {
		if s.manifest.Epochs == nil {
			s.manifest.Epochs = map[string]uint64{}
		}
		s.manifest.Epochs[id] = epoch
	}
	err := s.compact(ctx)
	if err == nil && s.mode != "upsert" {
		err = s.refuseRepeatedKeys()
	}
	err = cmp.Or(err, s.db.Close())
	s.db = nil
	if err != nil {
		return s.failed(err)
	}
	encoded, err := json.MarshalIndent(s.manifest, "", "  ")
	if err == nil {
		err = disk.WriteFile(disk.Local, filepath.Join(s.generationPath(), manifestName), append(encoded, '\n'))
	}
	if err == nil {
		err = s.inheritAccess()
	}
	return s.failed(errors.Join(err, disk.Local.SyncFolder(s.generationPath()), disk.Local.SyncFolder(s.folder)))
}

func (s *sink) Commit(context.Context) error {
	staged := filepath.Join(s.generationPath(), manifestName)
	if err := os.Rename(staged, filepath.Join(s.folder, manifestName)); err != nil {
		return s.failed(err)
	}
	s.stored = new(s.manifest)
	s.current = s.stored
	s.manifest.Generation = ""
	if err := disk.Local.SyncFolder(s.folder); err != nil {
		return s.failed(flow.Committed{Err: err})
	}
	removeUnused(s.folder, s.current.Generation)
	return nil
}

// Close ignores errors, because the next writer removes whatever stays.
func (s *sink) Close() {
	s.cache.Release()
	s.cache = nil
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.manifest.Generation != "" {
		_ = os.RemoveAll(s.generationPath())
	}
	if s.beforeTrial != nil {
		_ = s.beforeTrial.close()
	}
	if s.lock != nil {
		_ = s.lock.Close()
	}
}
