package job

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + many
}

func (r *run) summarize(to io.Writer) {
	n := humanize.Comma
	var text strings.Builder
	if r.flags.Maintained != nil {
		_, _ = io.WriteString(to, r.summarizeMaintenance())
		return
	}
	if r.flags.Compact {
		r.summarizeUpdate(&text)
		r.summarizeDryRun(&text)
		_, _ = fmt.Fprintf(to, "%s: compacted in %s\n%s", r.Name, time.Since(r.started).Round(time.Millisecond), &text)
		return
	}
	fmt.Fprintf(&text, "%s: read %s, wrote %s", r.Name, counted(r.totals.Read, "row", "rows"), n(r.rowsWritten()))
	if r.totals.Filtered > 0 {
		fmt.Fprintf(&text, ", filtered %s", n(r.totals.Filtered))
	}
	if r.rejects.Count() > 0 {
		fmt.Fprintf(&text, ", rejected %s to %s", n(r.rejects.Count()), r.rejects.Place())
	}
	fmt.Fprintf(&text, " in %s%s\n", time.Since(r.started).Round(time.Millisecond), r.describeBacklog())
	for _, alias := range r.Joins {
		counts := r.totals.Join(alias)
		fmt.Fprintf(&text, "  %s: %s, %s", alias, counted(counts.Hits, "hit", "hits"),
			counted(counts.Misses, "miss", "misses"))
		if counts.NullKeys > 0 {
			fmt.Fprintf(&text, ", %s", counted(counts.NullKeys, "NULL key", "NULL keys"))
		}
		if counts.Requests > 0 {
			fmt.Fprintf(&text, "; %s in %s", counted(counts.KeysSent, "key", "keys"),
				counted(counts.Requests, "request", "requests"))
		}
		if counts.CacheHits > 0 {
			fmt.Fprintf(&text, ", %s from the cache", n(counts.CacheHits))
		}
		if counts.AsOfCounts != nil && counts.LateVersions > 0 {
			fmt.Fprintf(&text, "; %s", counted(counts.LateVersions, "late version", "late versions"))
		}
		text.WriteByte('\n')
	}
	r.summarizeOutputs(&text)
	r.summarizeUpdate(&text)
	if !r.flags.DryRun {
		r.summarizeNotices(&text)
	}
	if r.totals.TooOld > 0 {
		fmt.Fprintf(&text, "  dedupe: %s came already older than within, so repeats among those are not found\n",
			counted(r.totals.TooOld, "row", "rows"))
	}
	if r.totals.FilesSkipped+r.totals.GroupsSkipped > 0 {
		fmt.Fprintf(&text, "  did not need to read %s\n", r.describeSkipped())
	}
	if r.checkpoint != nil && !r.flags.DryRun {
		fmt.Fprintf(&text, "  %s; the checkpoint has made %s in all\n", counted(r.totals.commits, "commit", "commits"),
			n(int64(r.checkpoint.Last().Number)))
	}
	if r.totals.EmptyRows > 0 {
		fmt.Fprintf(&text, "  passed over %s; --%s.empty_rows keep reads such rows as NULLs\n",
			counted(r.totals.EmptyRows, "empty row", "empty rows"), r.Stream.Table().Name)
	}
	r.summarizeDryRun(&text)
	_, _ = io.WriteString(to, text.String())
}

// summarizeDryRun shows the first reject, as a dry run keeps none.
func (r *run) summarizeDryRun(text *strings.Builder) {
	if !r.flags.DryRun {
		return
	}
	if first := r.rejects.First(); r.rejects.Count() > 0 {
		fmt.Fprintf(text, "  the first reject: %s: %s\n", first.At, first.Message)
	}
	text.WriteString("  this was a dry run: nothing was changed\n")
}

func (r *run) describeSkipped() string {
	var parts []string
	if r.totals.FilesSkipped > 0 {
		parts = append(parts, counted(r.totals.FilesSkipped, "file", "files"))
	}
	if r.totals.GroupsSkipped > 0 {
		parts = append(parts, counted(r.totals.GroupsSkipped, "row group", "row groups"))
	}
	return strings.Join(parts, " and ")
}

// summarizeOutputs counts the rows of each of several outputs, and says what an upsert has made of the stored rows.
func (r *run) summarizeOutputs(text *strings.Builder) {
	for i, output := range r.Outputs {
		var parts []string
		if len(r.Outputs) > 1 {
			parts = append(parts, counted(r.totals.written[i], "row", "rows")+" written")
		}
		if upserted := output.Caps().Upserted; upserted != nil {
			parts = append(parts, describeChanges(upserted()))
		}
		if parts != nil {
			fmt.Fprintf(text, "  %s: %s\n", output.Table().Name, strings.Join(parts, "; "))
		}
	}
}

// describeChanges lists the kinds of change that some row has had, as in "3 rows updated, 1 deleted".
func describeChanges(counts *flow.UpdateCounts) string {
	var parts []string
	add := func(rows int64, verb string) {
		switch {
		case rows == 0:
		case parts == nil:
			parts = append(parts, counted(rows, "row", "rows")+" "+verb)
		default:
			parts = append(parts, humanize.Comma(rows)+" "+verb)
		}
	}
	add(counts.RowsUpdated, "updated")
	add(counts.RowsInserted, "inserted")
	add(counts.RowsDeleted, "deleted")
	return cmp.Or(strings.Join(parts, ", "), "no row changed")
}

func (r *run) summarizeUpdate(text *strings.Builder) {
	counts := r.updated()
	if counts == nil {
		return
	}
	fmt.Fprintf(text, "  %s: ", r.Outputs[0].Table().Name)
	if !r.flags.Compact {
		fmt.Fprintf(text, "%s, ", describeChanges(counts))
	}
	if counts.RowsUnchanged > 0 {
		fmt.Fprintf(text, "%s unchanged, ", humanize.Comma(counts.RowsUnchanged))
	}
	if counts.Misses > 0 {
		fmt.Fprintf(text, "%s, ", counted(counts.Misses, "miss", "misses"))
	}
	fmt.Fprintf(text, "%s written\n", humanize.IBytes(uint64(counts.BytesWritten)))
	if counts.Pending != "" {
		fmt.Fprintf(text, "  %s\n", counts.Pending)
	}
}

// describeBacklog returns what a line of progress says of the rows that wait, if any do.
func (r *run) describeBacklog() string {
	backlog := r.backlog()
	rows := counted(backlog.Rows, "row", "rows")
	switch {
	case backlog.HeldBy == "":
		return ""
	case backlog.Watermark == "":
		return fmt.Sprintf("; %s waiting, and no watermark before %s has rows", rows, backlog.HeldBy)
	}
	return fmt.Sprintf("; %s waiting, as %s holds the watermark at %s", rows, backlog.HeldBy, backlog.Watermark)
}
