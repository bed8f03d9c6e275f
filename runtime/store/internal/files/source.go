package files

import (
	"context"
	"slices"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
)

type source struct {
	Place
	input      format.Input
	conditions []Condition
	// These are nil until a listing needs them. They are kept, as a followed path is listed again and again.
	log    tablelog.Log
	tables *dataset.TableGuard
}

func (s *source) Settings() []*setting.Setting {
	return s.store.Flags(connector.Source, s.input.Format(), s.table)
}

func (s *source) Caps() flow.SourceCaps {
	return flow.SourceCaps{Pace: s.pace(), Replayable: !s.isPipe(), Files: s.Files}
}

func (s *source) pace() flow.Pace {
	if s.isPipe() {
		return flow.Piped
	} else if s.follows() {
		return flow.Endless
	}
	return flow.Bounded
}

// Files returns a dataset as its folder, and a glob that is followed as itself too.
func (s *source) Files() []string {
	paths := []string{s.path()}
	if connector.IsDataset(s.path()) || !s.isHere() {
		return paths
	}
	entries, _ := s.list() // Open reports it
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	return slices.Compact(paths)
}

func (s *source) Open(_ context.Context, options flow.Options) (flow.Reader, error) {
	s.enter(options)
	r := &reading{source: s, open: map[*object]bool{}, ledger: newLedger(s.awaitsLineBreaks())}
	if s.pace() == flow.Endless {
		r.watcher = &watcher{
			source: s, ledger: r.ledger, warn: options.Warn, warned: map[*mark]bool{}, empty: map[string]bool{},
		}
		return r, nil
	}
	var err error
	r.waiting, err = s.list()
	r.measure()
	return r, err
}
