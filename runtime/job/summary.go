package job

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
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
	if r.flags.compact {
		r.summarizeUpdate(&text)
		_, _ = fmt.Fprintf(to, "%s: compacted in %s\n%s", r.Name, time.Since(r.started).Round(time.Millisecond), &text)
		return
	}
	fmt.Fprintf(&text, "%s: read %s, wrote %s", r.Name, counted(r.tally.Read, "row", "rows"), n(r.written))
	if r.tally.Filtered > 0 {
		fmt.Fprintf(&text, ", filtered %s", n(r.tally.Filtered))
	}
	if r.rejects.count > 0 {
		fmt.Fprintf(&text, ", rejected %s to %s", n(r.rejects.count), r.rejects.path)
	}
	fmt.Fprintf(&text, " in %s%s\n", time.Since(r.started).Round(time.Millisecond), r.stall())
	for _, alias := range r.Joins {
		counts := r.tally.Join(alias)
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
	r.summarizeUpdate(&text)
	if r.tally.FilesSkipped+r.tally.GroupsSkipped > 0 {
		fmt.Fprintf(&text, "  ruled out %s and %s unread\n",
			counted(r.tally.FilesSkipped, "file", "files"), counted(r.tally.GroupsSkipped, "row group", "row groups"))
	}
	if r.checkpoint != nil {
		fmt.Fprintf(&text, "  %s; the checkpoint has made %s in all\n", counted(r.commits, "commit", "commits"),
			n(int64(r.checkpoint.Last().Number)))
	}
	if r.tally.EmptyRows > 0 {
		fmt.Fprintf(&text, "  passed over %s; --%s.empty_rows keep reads such rows as NULLs\n",
			counted(r.tally.EmptyRows, "empty row", "empty rows"), r.Stream.Table().Name)
	}
	_, _ = io.WriteString(to, text.String())
}

func (r *run) summarizeUpdate(text *strings.Builder) {
	if !r.updates() {
		return
	}
	counts, pending := r.Sink.Caps().Updated()
	fmt.Fprintf(text, "  %s: ", r.Sink.Table().Name)
	if !r.flags.compact {
		fmt.Fprintf(text, "%s updated, %s, ", counted(counts.RowsUpdated, "row", "rows"),
			counted(counts.Misses, "miss", "misses"))
	}
	fmt.Fprintf(text, "%s written\n", humanize.IBytes(uint64(counts.BytesWritten)))
	if r.flags.dryRun {
		text.WriteString("  this was a dry run: nothing was changed\n")
	} else if pending != "" {
		fmt.Fprintf(text, "  %s\n", pending)
	}
}
