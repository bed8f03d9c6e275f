package dataset

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/hive"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// shape is what the files of a dataset have in common.
type shape struct {
	Format string `json:"format"`
	// Columns are each a name and a type, as a spec spells them.
	Columns     []string `json:"columns"`
	PartitionBy []string `json:"partition_by,omitempty"`
}

func shapeOf(write tablelog.Write) shape {
	s := shape{Format: write.Format}
	for _, c := range write.Table.Columns {
		s.Columns = append(s.Columns, spell(&c))
	}
	for _, name := range write.Table.PartitionBy {
		s.PartitionBy = append(s.PartitionBy, write.Table.Column(name).Path()[0])
	}
	return s
}

// spell returns a column as a shape has it.
func spell(c *schema.Column) string {
	return c.Path()[0] + " " + strings.TrimSuffix(c.Type.String(), " collate nocase")
}

func (s shape) String() string {
	text := fmt.Sprintf("%s files of (%s)", s.Format, strings.Join(s.Columns, ", "))
	if len(s.PartitionBy) > 0 {
		text += " partitioned by " + strings.Join(s.PartitionBy, ", ")
	}
	return text
}

// hasFoldersOf reports whether the Hive folders of a file name the shape's partition columns.
func (s shape) hasFoldersOf(file string) bool {
	var columns []string
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if name, _, found := strings.Cut(folder, "="); found {
			columns = append(columns, name)
		}
	}
	return slices.EqualFunc(columns, s.PartitionBy, func(a, b string) bool { return a == hive.Escape(b) })
}
