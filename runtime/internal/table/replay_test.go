package table

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/change"
)

// parseLog reads changes of the form "OPERATION KEY TIME VALUE", with commas between them. The value ? was left out.
//
//	u        an update
//	d, t     a delete, and a tombstone
//	f        a delete whose key may be filler
//	o, m     the old and the new key of an update; O has an old key that may be filler
//	i        a row of an incremental snapshot
//	F, L     the first and the last row of a whole snapshot
func parseLog(log string) (rows []row) {
	const logged, provisional = change.Logged, change.Logged | change.Provisional
	records := map[string]change.Record{
		"u": {Kind: change.Version, Flags: logged},
		"d": {Kind: change.Delete, Flags: logged},
		"t": {Kind: change.Delete},
		"f": {Kind: change.Delete, Flags: logged | change.Doubtful},
		"o": {Kind: change.Delete, Flags: logged | change.OldKey},
		"O": {Kind: change.Delete, Flags: logged | change.OldKey | change.Doubtful},
		"m": {Kind: change.Moved, Flags: logged},
		"i": {Kind: change.Snapshot, Flags: provisional, Mark: change.Incremental},
		"F": {Kind: change.Snapshot, Flags: provisional, Mark: change.First},
		"L": {Kind: change.Snapshot, Flags: provisional, Mark: change.Last},
	}
	for line := range strings.SplitSeq(log, ",") {
		var operation string
		var r row
		_, _ = fmt.Sscan(line, &operation, &r.key, &r.time, &r.value) // a delete has no value
		r.record = records[operation]
		r.record.Changed, r.record.Sent = r.time, int64(len(rows)+1)
		if r.value == "?" {
			r.value = ""
			r.record.Unchanged = string(change.AppendUnchanged(nil, 1))
		}
		rows = append(rows, r)
	}
	return rows
}

// history spells the values of the keys a and b at the times 1 to 5, or the error that came in their place.
func history(t *testing.T, s *Snapshot, err error) string {
	if err != nil {
		return err.Error()
	}
	var asked []row
	for n := range int64(10) {
		asked = append(asked, row{key: string("ab"[n/5]), time: n%5 + 1})
	}
	values := valuesAt(t, &Finder{Digits: 3}, s, asked)
	return strings.Join(values[:5], "") + " " + strings.Join(values[5:], "")
}

func TestAChangeLogReplaysAlikeWhetherItIsLoadedFedOrSpilled(t *testing.T) {
	const noValue, filler = `: column value holds the placeholder`, "0: the key of this delete may be the filler"
	for name, c := range map[string]struct{ log, history, ifFed string }{
		"deletes":   {"u a 1 x, u b 1 y, d a 3, t b 4, u a 5 z", "xx--z yyy--", ""},
		"unchanged": {"u a 1 x, u b 1 y, u a 2 ?, u a 3 ?", "xxxxx yyyyy", ""},
		"delete_when": {
			"u a 1 x, u a 2 gone, u a 3 ?, u a 4 y, u b 1 gone, u b 2 ?", "x--yy -----", "",
		},
		"a failing delete_when": {"u a 1 x, u a 2 bad", "1: delete_when has", ""},
		"a changed key":         {"u a 1 x, u b 1 y, o a 3, m b 3 ?", "xx--- yyxxx", ""},
		"a filler key":          {"u a 1 x, O b 3, m a 3 ?", "xxxxx -----", ""},
		"a real key":            {"u a 1 x, f a 3", "xx--- -----", ""},
		"delivered again":       {"u a 1 x, u a 2 ?, u a 3 y, u a 2 ?, u a 3 y", "xxyyy -----", ""},
		"a fast clock":          {"u a 1 x, i a 4 x, u a 3 y, u b 3 y, i b 2 z", "xxyyy --zzz", ""},
		"a new snapshot":        {"u a 1 x, u b 1 y, F b 3 z, L c 3 z", "xx--- yyzzz", ""},
		"nothing earlier":       {"u b 1 x, u a 2 ?", "1" + noValue, ""},
		"only a delete":         {"u a 1 x, d a 2, u a 3 ?", "2" + noValue, ""},
		"unconfirmed":           {"f a 1", filler, ""},
		"time goes back": {
			"u a 1 x, u a 4 y, u a 2 ?", "xyyyy -----", "2: it holds the placeholder of an unchanged TOAST",
		},
	} {
		rows := parseLog(c.log)
		expect := func(way, got, want string) {
			isError := strings.Contains(want, ": ")
			if got != want && (!isError || !strings.HasPrefix(got, want)) {
				t.Errorf("%s, %s: it is %q, and should be %q", name, way, got, want)
			}
		}
		loaded, err := load(define(true), rows, nil)
		expect("loaded", history(t, loaded, err), c.history)

		table := newFed(true, nil, nil)
		err = table.apply(rows...)
		expect("fed", history(t, table.Snapshot(), err), cmp.Or(c.ifFed, c.history))

		table = newFed(true, newSpill(t), func() error { return nil })
		err = applyAndSpillEach(table, rows)
		expect("spilled", history(t, table.Snapshot(), err), cmp.Or(c.ifFed, c.history))
	}
}

func applyAndSpillEach(table *fed, rows []row) error {
	for len(rows) > 0 {
		count := 1
		if rows[0].record.Is(change.OldKey) { // the two rows of a changed key always share a batch
			count = 2
		}
		if err := cmp.Or(table.apply(rows[:count]...), table.SpillAll()); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}
