package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/change"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// model is the table as the manual describes it. It has the last message of each key in each partition.
type model struct {
	last      map[int64]map[int32]message
	truncates map[int32]note
}

func (m *model) latest(id int64) (latest message, exists bool) {
	for _, each := range m.last[id] {
		isGone := slices.ContainsFunc(slices.Collect(maps.Values(m.truncates)), func(truncate note) bool {
			return truncate.partition != each.partition && truncate.millis > each.millis
		})
		isLater := cmp.Or(cmp.Compare(each.millis, latest.millis), cmp.Compare(each.partition, latest.partition)) > 0
		if !isGone && (!exists || isLater) {
			latest, exists = each, true
		}
	}
	return latest, exists
}

func (m *model) take(each message) {
	if each.record.Kind == change.Truncate {
		m.truncates[each.partition] = each.note
		for _, byPartition := range m.last {
			delete(byPartition, each.partition)
		}
		return
	}
	if each.record.Unchanged != "" {
		each.price = m.last[each.id][each.partition].price
	}
	if m.last[each.id] == nil {
		m.last[each.id] = map[int32]message{}
	}
	m.last[each.id][each.partition] = each
}

// rows returns the table's rows, and its bad ones, by id.
func (m *model) rows() (rows []message) {
	for _, id := range slices.Sorted(maps.Keys(m.last)) {
		row, exists := m.latest(id)
		if exists && (row.isBad || row.record.Kind != change.Delete && row.low%7 != 6) {
			rows = append(rows, row)
		}
	}
	return rows
}

// trial is a live table beside its model.
type trial struct {
	*liveOffers
	model
	random        *rand.Rand
	keys          int64
	marks         bool
	mayTruncate   bool
	now           int64
	mostSegments  int
	generations   map[*generation]bool
	wasEverOnDisk bool
}

const groupCount, spanWidth = 20, 1000

func (r *trial) draw(count int) (drawn messages) {
	for range count {
		r.now++
		low := r.random.Int64N(spanWidth)
		m := message{
			id: r.random.Int64N(r.keys), group: r.random.Int64N(groupCount), low: low, high: low + r.random.Int64N(200),
			price: r.random.Int64N(50), record: change.Record{Kind: change.Version},
			note: note{millis: r.now + r.random.Int64N(r.keys), partition: r.random.Int32N(int32(r.partitions))},
		}
		earlier, hasEarlier := r.last[m.id][m.partition]
		switch dice := r.random.IntN(100); {
		case dice < 15:
			m.record.Kind = change.Delete
		case dice < 20:
			m.isBad = r.marks
		case dice < 35 && hasEarlier && !earlier.isBad && earlier.record.Kind != change.Delete && len(r.truncates) == 0:
			m.record.Unchanged = string(change.AppendUnchanged(nil, priceVector))
		case r.mayTruncate && r.random.IntN(3000) == 0:
			m.record.Kind = change.Truncate
			m.millis = max(m.millis, r.truncates[m.partition].millis)
		}
		r.take(m)
		drawn = append(drawn, m)
	}
	return drawn
}

// check holds each kind of join to some rows of the model.
func (r *trial) check(a *asker, rows []message) {
	r.t.Helper()
	words, ids, points := make([]int64, 40), make([]int64, 40), make([]int64, 40)
	for n := range words {
		words[n], ids[n], points[n] = r.random.Int64N(groupCount), r.random.Int64N(r.keys), r.random.Int64N(spanWidth)
	}
	inGroup := func(n int, m message) bool { return m.group == words[n] }
	inSpan := func(n int, m message) bool { return inGroup(n, m) && m.low <= points[n] && points[n] <= m.high }
	price := func(table *offers, row int) int64 { return table.price.At(row) }
	lateness := func(table *offers, row int) int64 { return -table.low.At(row) }
	for _, c := range []struct {
		name    string
		finder  Finder[offers]
		join    Join[offers]
		matches func(n int, m message) bool
		first   func(m message) int64
	}{
		{"id", r.byID, Join[offers]{}, func(n int, m message) bool { return m.id == ids[n] }, nil},
		{"group", r.byGroup, Join[offers]{}, inGroup, nil},
		{"span", r.bySpan, Join[offers]{Bounds: a.inSpan}, inSpan, nil},
		{
			"cheapest", r.cheapest, Join[offers]{Match: firstBy(price)}, inGroup,
			func(m message) int64 { return m.price },
		},
		{
			"cheapest in a span", r.cheapestInSpan,
			Join[offers]{Bounds: a.inSpan, Order: AnyOrder, Match: firstBy(price)},
			inSpan, func(m message) int64 { return m.price },
		},
		{
			"latest span", r.bySpan, Join[offers]{Bounds: a.inSpan, Order: BoundOrder, Match: firstBy(lateness)},
			inSpan, func(m message) int64 { return -m.low },
		},
	} {
		asked := words
		if c.name == "id" {
			asked = ids
		} else if r.marks {
			continue
		}
		c.join.Ties = (*offers).byID
		got, err := a.ask(r.t.Context(), c.finder, c.join, asked, points)
		if err != nil {
			r.t.Fatal(err)
		}
		for n := range got {
			slices.SortFunc(got[n], func(x, y answer) int { return cmp.Compare(x.id, y.id) })
			want := expected(rows, func(m message) bool { return c.matches(n, m) }, c.first)
			if !slices.Equal(got[n], want) {
				r.t.Fatalf("by %s, %d at %d finds %v, and should find %v", c.name, asked[n], points[n], got[n], want)
			}
		}
	}
}

func expected(rows []message, matches func(message) bool, first func(message) int64) (answers []answer) {
	var found []message
	for _, row := range rows {
		if matches(row) {
			found = append(found, row)
		}
	}
	if first != nil && found != nil {
		found = []message{slices.MinFunc(found, func(a, b message) int { return cmp.Compare(first(a), first(b)) })}
	}
	for _, row := range found {
		if row.isBad {
			return []answer{{id: rejected}}
		}
		answers = append(answers, answer{row.id, row.price})
	}
	return answers
}

func (r *trial) run(memoryBytes, rounds int) {
	if err := r.open(memoryBytes, r.draw(int(r.keys))); err != nil {
		r.t.Fatal(err)
	}
	// Another worker keeps reading, for the race detector.
	ctx, stop := context.WithCancel(r.t.Context())
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stop()
	reading.Go(func() {
		for a := new(asker); retry.Sleep(ctx, time.Millisecond) == nil; clear(a.Snapshots) {
			_, _ = a.ask(ctx, r.byID, Join[offers]{}, []int64{1, 2, 3}, []int64{0, 0, 0})
		}
	})
	a := new(asker)
	for range rounds {
		clear(a.Snapshots)
		before := r.rows()
		r.check(a, before)
		for range 8 {
			if err := r.send(r.draw(1 << r.random.IntN(11))); err != nil {
				r.t.Fatal(err)
			}
			seen := r.loaded.Load()
			r.mostSegments, r.generations[seen.generation] = max(r.mostSegments, len(seen.segments)), true
			r.wasEverOnDisk = r.wasEverOnDisk || seen.rows.arena != nil
		}
		r.check(a, before) // The batch still has the snapshot from before.
	}
}

func TestALiveTableAgreesWithItsModel(t *testing.T) {
	for seed, c := range []struct {
		partitions, memory int
		keys               int64
		marks, mayTruncate bool
	}{
		{partitions: 1, memory: 1 << 30, keys: 3000},
		{partitions: 3, memory: 1 << 30, keys: 3000},
		{partitions: 3, memory: 1 << 30, keys: 3000, mayTruncate: true},
		{partitions: 1, memory: 1 << 30, keys: 200, marks: true, mayTruncate: true},
		{partitions: 3, memory: 1 << 30, keys: 3000, marks: true},
		{partitions: 2, memory: 1 << 20, keys: 50_000},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			r := &trial{
				liveOffers: newLiveOffers(t, c.marks, nil), random: rand.New(rand.NewPCG(uint64(seed), 1)),
				model: model{map[int64]map[int32]message{}, map[int32]note{}},
				keys:  c.keys, marks: c.marks, mayTruncate: c.mayTruncate, generations: map[*generation]bool{},
			}
			r.partitions = c.partitions
			r.run(c.memory, 12)
			if r.mostSegments < 2 || r.mostSegments > 5 || len(r.generations) < 2 ||
				r.wasEverOnDisk != (c.memory < 1<<30) {
				t.Errorf("it had up to %d segments in %d generations; on disk: %t", r.mostSegments, len(r.generations),
					r.wasEverOnDisk)
			}
		})
	}
}

func version(id, price int64) message {
	return message{id: id, price: price, record: change.Record{Kind: change.Version}}
}

// prices spells what some ids find.
func (l *liveOffers) prices(ctx context.Context, ids ...int64) string {
	answers, err := new(asker).ask(ctx, l.byID, Join[offers]{}, ids, make([]int64, len(ids)))
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(answers)
}

func TestTheMemoryOfALiveTableFollowsItsRowsAndNotItsChanges(t *testing.T) {
	l := newLiveOffers(t, true, nil)
	if err := l.open(1<<30, nil); err != nil {
		t.Fatal(err)
	}
	for round := range int64(2000) {
		var churn messages
		for id := 50 * round; id < 50*round+50; id++ {
			churn = append(churn, version(id, 1), message{id: id - 50, record: change.Record{Kind: change.Delete}})
		}
		if err := l.send(churn); err != nil {
			t.Fatal(err)
		}
	}
	if seen := l.loaded.Load(); seen.shown != 50 || len(seen.generation.states) > 20_000 {
		t.Errorf("after 100,000 keys it shows %d, and holds %d rows", seen.shown, len(seen.generation.states))
	}
}

func TestWhatABadChangeDoes(t *testing.T) {
	unreadable, keyless := message{id: 1, isBad: true}, message{isBad: true, lacksKey: true}
	orphan := version(2, 0)
	orphan.record.Unchanged = string(change.AppendUnchanged(nil, priceVector))
	skip := setting.Values{"on_bad_row": {"skip"}}
	for name, c := range map[string]struct {
		marks    bool
		settings setting.Values
		sent     messages
		want     string
	}{
		"marks its key":             {true, nil, messages{unreadable}, "[[{-1 0}] []]"},
		"marks it though it skips":  {true, skip, messages{unreadable}, "[[{-1 0}] []]"},
		"is mended":                 {true, nil, messages{unreadable, version(1, 8)}, "[[{1 8}] []]"},
		"lacks an earlier value":    {true, nil, messages{orphan}, "[[{1 7}] [{-1 0}]]"},
		"has no key":                {true, nil, messages{keyless}, "offers@0: it is unreadable"},
		"has no key, and is passed": {true, skip, messages{keyless}, "[[{1 7}] []]"},
		"is of another index":       {false, nil, messages{unreadable}, "give the table on_bad_row: skip"},
		"is mended at once":         {false, nil, messages{unreadable, version(1, 8)}, "[[{1 8}] []]"},
		"is passed over":            {false, skip, messages{unreadable, orphan}, "[[{1 7}] []]"},
	} {
		l := newLiveOffers(t, c.marks, c.settings)
		if err := l.open(1<<30, messages{version(1, 7)}); err != nil {
			t.Fatal(err)
		}
		_ = l.send(c.sent) // A table that has failed gives its error to every row.
		if got := l.prices(t.Context(), 1, 2); !strings.Contains(got, c.want) {
			t.Errorf("one that %s: it is %s, and should be %s", name, got, c.want)
		}
	}
}

func TestTheLatestStateOfDebeziumsChanges(t *testing.T) {
	const logged, provisional = change.Logged, change.Logged | change.Provisional
	records := map[string]change.Record{
		"u": {Kind: change.Version, Flags: logged},
		"?": {Kind: change.Version, Flags: logged, Unchanged: " 4"},
		"d": {Kind: change.Delete, Flags: logged},
		"f": {Kind: change.Delete, Flags: logged | change.Doubtful},
		"o": {Kind: change.Delete, Flags: logged | change.OldKey},
		"O": {Kind: change.Delete, Flags: logged | change.OldKey | change.Doubtful},
		"m": {Kind: change.Moved, Flags: logged, Unchanged: " 4"},
		"F": {Kind: change.Snapshot, Flags: provisional, Mark: change.First},
		"L": {Kind: change.Snapshot, Flags: provisional, Mark: change.Last},
	}
	// A change is a record, an id and a price. Changes with a comma between them come together.
	for log, want := range map[string]string{
		"u 1 7; u 2 8; ? 1; ? 1":      "[[{1 7}] [{2 8}]]",
		"u 1 7; u 2 8; o 1, m 2":      "[[] [{2 7}]]",
		"u 1 7; O 2, m 1":             "[[{1 7}] []]",
		"u 1 7; f 1":                  "[[] []]",
		"u 1 7; u 2 8; F 2 9; L 3 9":  "[[] [{2 9}]]",
		"u 1 7; u 2 8; F 2 9":         "[[{1 7}] [{2 9}]]",
		"u 1 7; d 1; ? 1":             "no earlier value",
		"u 1 7; f 2":                  "may be the filler",
		"u 1 7; o 1, m 2; ? 2; u 1 3": "[[{1 3}] [{2 7}]]",
	} {
		var batches []messages
		for n, together := range strings.Split(log, ";") {
			batches = append(batches, nil)
			for line := range strings.SplitSeq(together, ",") {
				var m message
				var operation string
				_, _ = fmt.Sscan(line, &operation, &m.id, &m.price) // Some have no price.
				m.record = records[operation]
				m.record.Changed, m.record.Sent = int64(n+1), int64(n+1)
				batches[n] = append(batches[n], m)
			}
		}
		loaded, fed := newLiveOffers(t, false, nil), newLiveOffers(t, false, nil)
		ways := map[*liveOffers]error{loaded: loaded.open(1<<30, slices.Concat(batches...)), fed: fed.open(1<<30, nil)}
		for i := 0; i < len(batches) && ways[fed] == nil; i++ {
			ways[fed] = fed.send(batches[i])
		}
		for l, err := range ways {
			got := fmt.Sprint(err)
			if err == nil {
				got = l.prices(t.Context(), 1, 2)
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s (fed: %t): it is %s, and should be %s", log, l == fed, got, want)
			}
		}
	}
}

func TestRowsWaitWhileALiveTableIsLoadedAgain(t *testing.T) {
	l := newLiveOffers(t, true, nil)
	if err := l.open(1<<30, messages{version(1, 7)}); err != nil {
		t.Fatal(err)
	}
	l.feed.errors <- retry.Transient{Err: errors.New("the connection is lost")}
	for l.loaded.Load().outage == nil {
		time.Sleep(time.Millisecond)
	}
	metrics := map[string]float64{}
	l.Measure(func(metric string, value float64, _ ...string) { metrics[metric] = value })
	if up, isReported := metrics["source_up"]; !isReported || up != 0 || metrics["table_lag_seconds"] <= 0 {
		t.Errorf("the metrics are %v", metrics)
	}
	found := make(chan string)
	go func() { found <- l.prices(t.Context(), 1, 2) }()
	time.Sleep(50 * time.Millisecond)
	if err := l.send(messages{version(2, 9)}); err != nil {
		t.Fatal(err)
	}
	if got := <-found; got != "[[] [{2 9}]]" {
		t.Errorf("the row that waited finds %s", got)
	}
}

func TestATruncateEndsOnlyTheEarlierRowsOfItsMillisecond(t *testing.T) {
	l := newLiveOffers(t, false, nil)
	l.partitions = 2
	before, after := version(1, 7), version(2, 8)
	emptied := message{record: change.Record{Kind: change.Truncate, Flags: change.Logged, Changed: 2}}
	emptied.partition = 1
	before.record.Flags, before.record.Changed = change.Logged, 1
	after.record.Flags, after.record.Changed = change.Logged, 2
	if err := l.open(1<<30, messages{before, after, emptied}); err != nil {
		t.Fatal(err)
	}
	if got := l.prices(t.Context(), 1, 2); got != "[[] [{2 8}]]" {
		t.Errorf("it is %s", got)
	}
}

func TestATableThatIsLoadedAgainAndNeverCatchesUpFails(t *testing.T) {
	l := newLiveOffers(t, true, setting.Values{setting.RetryFor.Name: {"500ms"}})
	if err := l.open(1<<30, nil); err != nil {
		t.Fatal(err)
	}
	for range 10 {
		select {
		case l.feed.errors <- retry.Transient{Err: errors.New("the slot is lost")}:
		case err := <-l.failed:
			t.Fatalf("it fails while it is loaded: %v", err)
		}
		for loaded := l.loaded.Load(); loaded.outage == nil; loaded = l.loaded.Load() {
			time.Sleep(time.Millisecond)
		}
		if loaded := l.loaded.Load(); loaded.hasFailed {
			if !strings.Contains(loaded.outage.Error(), "never caught up") {
				t.Error(loaded.outage)
			}
			return
		}
		l.feed.splits <- flow.Sync{At: time.Now().Add(-time.Minute)}
		for l.loaded.Load().outage != nil {
			time.Sleep(time.Millisecond)
		}
	}
	t.Error("it goes on loading")
}
