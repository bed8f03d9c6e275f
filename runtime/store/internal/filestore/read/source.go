package read

import (
	"context"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

// source implements flow.Source.
type source struct{ *Scanner }

// Source returns a table that is read from files of one format, less what the conditions rule out.
func Source(place filestore.Place, input format.Input, conditions []Condition) flow.Source {
	return &source{NewScanner(place, input, conditions)}
}

func (s *source) Settings() []*setting.Setting {
	return s.Store.Flags(connector.Source, s.Input.Format(), s.Table())
}

func (s *source) Caps() flow.SourceCaps {
	caps := flow.SourceCaps{Pace: s.pace(), Replayable: !s.IsPipe(), Files: s.Paths}
	if caps.Pace == flow.Endless {
		caps.Follow = s.follow
	}
	return caps
}

func (s *source) pace() flow.Pace {
	if s.IsPipe() {
		return flow.Piped
	} else if s.follows() {
		return flow.Endless
	}
	return flow.Bounded
}

func (s *source) Open(_ context.Context, options flow.Options) (flow.Reader, error) {
	s.Attach(options)
	r := &reader{source: s, open: map[*Object]bool{}, progress: newProgress(s.awaitsLineBreaks())}
	if s.pace() == flow.Endless {
		r.watcher = &watcher{
			source: s, progress: r.progress, warn: options.Warn, warned: map[*fileState]bool{},
			empty: map[string]bool{},
		}
		return r, nil
	}
	var err error
	r.waiting, err = s.list()
	return r, err
}

// list returns the files to read.
func (s *source) list() ([]entry, error) {
	files, err := s.List()
	isNamedAlone := len(files) == 1 && files[0].Path == s.Path()
	allowsEmpty := !isNamedAlone && (s.follows() || someHasContent(files))
	var entries []entry
	for _, f := range files {
		entries = append(entries, entry{File: f, mayBeEmpty: allowsEmpty && mayBeEmpty(f)})
	}
	return entries, err
}
