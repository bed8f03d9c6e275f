package keyset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// A set in a checkpoint writes its runs there, so a commit only has to sync the new ones. The table's log is copied to
// a journal, to which a commit appends what is new.

// Token is what a commit holds of a set.
type Token struct {
	Seed  uint64 `json:"seed,string"`
	Floor int64  `json:"floor"`
	// Files is how many files have been named.
	Files int64 `json:"files"`
	// Runs are oldest first, and Recent has the entries that are newer than all of them.
	Runs   []savedRun         `json:"runs,omitempty"`
	Recent checkpoint.Journal `json:"recent,omitzero"`
}

type savedRun struct {
	checkpoint.Journal
	Entries int64 `json:"entries"`
}

// stored is a set's files in a checkpoint.
type stored struct {
	checkpoint *checkpoint.Checkpoint
	prefix     string
	files      int64
	// journal has the table's log up to saved. It has no name while it is empty.
	journal checkpoint.Journal
	saved   cursor
	// isClean is set if the checkpoint has no file of the set that is out of use.
	isClean bool
}

const fileExtension = ".keys"

func (st *stored) newName() string {
	st.files++
	return fmt.Sprintf("%s-%d%s", st.prefix, st.files, fileExtension)
}

func (st *stored) createRun() (*run, error) {
	name := st.newName()
	file, err := disk.Create(st.checkpoint.Disk, st.checkpoint.Path(name))
	if err != nil {
		return nil, err
	}
	return &run{savedRun: savedRun{Journal: checkpoint.Journal{Name: name}}, file: file}, nil
}

func (st *stored) discard(r *run) {
	if r.isSaved || st.checkpoint.Disk.Remove(st.checkpoint.Path(r.Name)) != nil {
		st.isClean = false
	}
}

func (st *stored) startJournal() {
	st.isClean = st.isClean && st.journal.Name == ""
	st.journal, st.saved = checkpoint.Journal{}, cursor{}
}

// Resume puts an empty set without scopes in a checkpoint, where the names of its files start with a prefix, and gives
// it the keys of a commit. token is nil if there has been none.
func (s *Set) Resume(from *checkpoint.Checkpoint, prefix string, token *Token) error {
	s.stored = &stored{checkpoint: from, prefix: prefix}
	if token == nil {
		return nil
	}
	s.seed, s.stored.files, s.stored.journal = token.Seed, token.Files, token.Recent
	s.Expire(0, token.Floor)
	var total extent
	for _, saved := range token.Runs {
		total = extent{total.entries + saved.Entries, total.bytes + saved.Size}
	}
	for _, saved := range token.Runs {
		if err := s.resumeRun(saved, total); err != nil {
			return err
		}
	}
	if token.Recent.Name == "" {
		return nil
	}
	return s.resumeTable(token.Recent)
}

// resumeRun reads a run whole, which checks it, and makes its filter to fit the memory of this run of the job.
func (s *Set) resumeRun(saved savedRun, total extent) (err error) {
	in, r := s.stored.checkpoint, &run{savedRun: saved, isSaved: true}
	x := s.newIndexer(r, min(saved.Entries, saved.Size), total)
	err = s.replay(saved.Journal, func(e entry, hash uint64) error {
		if uint32(hash>>32) < x.last {
			return errMalformed
		}
		x.add(e, hash)
		return nil
	})
	if err != nil {
		return err
	}
	if r.file, err = in.Disk.OpenFile(in.Path(r.Name), os.O_RDONLY); err != nil {
		return err
	}
	s.runs = append(s.runs, r)
	return nil
}

func (s *Set) resumeTable(journal checkpoint.Journal) error {
	t := &s.recent
	err := s.replay(journal, func(e entry, hash uint64) error {
		chunks := len(t.chunks)
		s.Add(e.key, hash, e.time)
		if len(t.chunks) == chunks {
			return nil
		}
		return s.Tidy()
	})
	t.tidied = t.end()
	if isSameTable := s.stored.journal.Name != ""; isSameTable {
		s.stored.saved = t.end()
	}
	return err
}

func (s *Set) replay(file checkpoint.Journal, take func(e entry, hash uint64) error) error {
	in := s.stored.checkpoint
	err := in.Replay(file, func(content *io.SectionReader) error {
		reader := entryReader{from: content, isTimed: s.config.IsTimed}
		for {
			e, err := reader.next()
			if err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			if err := take(e, s.Hash(e.key)); err != nil {
				return err
			}
		}
	})
	if errors.Is(err, errMalformed) {
		return disk.Damaged(in.Path(file.Name))
	}
	return err
}

// Save makes the set's files durable, and returns the token that names them. It follows Resume.
func (s *Set) Save() (*Token, error) {
	if err := s.Tidy(); err != nil {
		return nil, err
	}
	if err := s.saveTable(); err != nil {
		return nil, err
	}
	token := &Token{Seed: s.seed, Floor: s.floors[0], Files: s.stored.files, Recent: s.stored.journal}
	for _, r := range s.runs {
		if !r.isSaved {
			if err := r.file.Sync(); err != nil {
				return nil, err
			}
			r.isSaved = true
		}
		token.Runs = append(token.Runs, r.savedRun)
	}
	return token, nil
}

func (s *Set) saveTable() error {
	st, from := s.stored, s.stored.saved
	if from == s.recent.end() {
		return nil
	}
	if st.journal.Name == "" {
		st.journal.Name = st.newName()
	}
	st.saved = s.recent.end()
	return st.checkpoint.Append(&st.journal, func(to io.Writer) error {
		for piece := range s.recent.piecesFrom(from) {
			if _, err := to.Write(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// Committed says that what was just saved is committed. It removes, as far as it can, the files that are out of use.
func (s *Set) Committed() {
	st := s.stored
	if st.isClean {
		return
	}
	st.isClean = true
	names, _ := st.checkpoint.Disk.List(st.checkpoint.Folder)
	for _, name := range names {
		isOwn := strings.HasPrefix(name, st.prefix+"-") && strings.HasSuffix(name, fileExtension)
		isUsed := name == st.journal.Name || slices.ContainsFunc(s.runs, func(r *run) bool { return r.Name == name })
		if isOwn && !isUsed {
			_ = st.checkpoint.Disk.Remove(st.checkpoint.Path(name))
		}
	}
}
