package job

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
)

// Stats is what a run did, as --stats writes it.
type Stats struct {
	RowsRead      int64                       `json:"rows_read"`
	RowsWritten   int64                       `json:"rows_written"`
	RowsFiltered  int64                       `json:"rows_filtered"`
	RowsRejected  int64                       `json:"rows_rejected"`
	EmptyRows     int64                       `json:"empty_rows,omitempty"`
	RowsTooOld    int64                       `json:"rows_too_old,omitempty"`
	Commits       int64                       `json:"commits,omitempty"`
	FilesSkipped  int64                       `json:"files_skipped,omitempty"`
	GroupsSkipped int64                       `json:"row_groups_skipped,omitempty"`
	Joins         map[string]*flow.JoinCounts `json:"joins"`
	// Outputs is nil if the spec's into is only the name of a table.
	Outputs map[string]OutputStats `json:"outputs,omitempty"`
	Update  *flow.UpdateCounts     `json:"update,omitempty"`
	*flow.Backlog
	Error string `json:"error,omitempty"`
}

// OutputStats is what a run did to one of its outputs.
type OutputStats struct {
	RowsWritten int64 `json:"rows_written"`
}

func (r *run) stats(failure error) *Stats {
	s := &Stats{
		RowsRead: r.totals.Read, RowsWritten: r.rowsWritten(), RowsFiltered: r.totals.Filtered,
		RowsRejected: r.rejects.Count(),
		EmptyRows:    r.totals.EmptyRows, FilesSkipped: r.totals.FilesSkipped, GroupsSkipped: r.totals.GroupsSkipped,
		Joins: map[string]*flow.JoinCounts{},
	}
	s.RowsTooOld = r.totals.TooOld
	for _, alias := range r.Joins {
		s.Joins[alias] = r.totals.Join(alias)
	}
	for _, alias := range r.AsOf {
		s.Joins[alias].AsOf()
	}
	if r.CountsOutputs {
		s.Outputs = map[string]OutputStats{}
		for i, output := range r.Outputs {
			s.Outputs[output.Table().Name] = OutputStats{RowsWritten: r.totals.written[i]}
		}
	}
	s.Update = r.updated()
	if r.Waiting != nil || r.Parking != nil {
		s.Backlog = new(r.backlog())
	}
	if r.keepsProgress() || r.pace() == flow.Endless {
		s.Commits = r.totals.commits
	}
	if failure != nil {
		s.Error = failure.Error()
	}
	return s
}

// rowsWritten returns the rows that are committed, in all outputs together.
func (r *run) rowsWritten() (sum int64) {
	for _, rows := range r.totals.written {
		sum += rows
	}
	return sum
}

func (s *Stats) write(path string) error {
	encoded, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	file, err := createStats(path)
	if err != nil {
		return err
	}
	_, err = file.Write(append(encoded, '\n'))
	return errors.Join(err, file.Close())
}

func createStats(path string) (io.WriteCloser, error) {
	if disk.IsStream(path) {
		return disk.OpenStream(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.Create(path)
}
