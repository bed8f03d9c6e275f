package lookup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format/debezium"
	"github.com/lookupgen/lookupgen/runtime/format/json"
	"github.com/lookupgen/lookupgen/runtime/key"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/file"
	"github.com/lookupgen/lookupgen/runtime/text"
)

// decode takes the place of a generated decoder.
func decode[S column.Set, R interface {
	Next() bool
	Cell() *text.Cell
}](set S, r R) {
	for r.Next() {
		for _, vector := range set.Vectors() {
			r.Cell().AppendTo(vector)
		}
	}
}

// put replaces a file at one stroke, as a refresh may be reading it.
func put(t *testing.T, path string, lines []string) {
	t.Helper()
	if err := os.WriteFile(path+".new", []byte(strings.Join(lines, "\n")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
}

func tableOfFile(t *testing.T, lines []string) *schema.Table {
	path := filepath.Join(t.TempDir(), "users.json")
	put(t, path, lines)
	return usersTable(setting.Values{"path": {path}})
}

func user(id any, name string, since any) string {
	return fmt.Sprintf(`{"id":%v,"name":%q,"since":%v}`, id, name, since)
}

func scanUsers(t *testing.T, lines ...string) lookup.Scanned[users] {
	return lookup.Scan[users](file.Source(tableOfFile(t, lines), json.Input(decode[*users, *json.Reader])))
}

var someUsers = []string{user(1, "ann", 10), user(2, "bob", 10), user(1, "amy", 5), user("null", "nobody", 0)}

func mustOpen(t *testing.T, table flow.Joined) {
	t.Helper()
	if err := open(t, table); err != nil {
		t.Fatal(err)
	}
}

func TestEachKindOfJoinToAScannedTable(t *testing.T) {
	table := scanUsers(t, someUsers...)
	index := table.Index((*users).keys)
	mustOpen(t, table)
	for kind, want := range map[lookup.Kind]string{
		lookup.Left:  "1=ann 1=amy 3= 1=ann 1=amy -1= 2=bob",
		lookup.Inner: "1=ann 1=amy 1=ann 1=amy 2=bob",
		lookup.Semi:  "1= 1= 2=",
		lookup.Anti:  "3= -1=",
	} {
		w := new(worker)
		expect(t, fmt.Sprint("kind ", kind), join(t, w, kind, index, itself, 1, 3, 1, null, 2), want)
		if counts := *w.Tally.Join("users"); counts != (flow.JoinCounts{Hits: 3, Misses: 1, NullKeys: 1}) {
			t.Errorf("kind %d: the counts are %+v", kind, counts)
		}
	}
}

func TestARepeatedKey(t *testing.T) {
	for duplicates, want := range map[lookup.Duplicates]string{lookup.KeepFirst: "1=ann", lookup.KeepLast: "1=amy"} {
		table := scanUsers(t, someUsers...)
		index := table.Key((*users).keys, duplicates, "id")
		mustOpen(t, table)
		expect(t, "the row that is kept", join(t, new(worker), lookup.Left, index, itself, 1), want)
	}

	table := scanUsers(t, someUsers...)
	table.Key((*users).keys, lookup.Fail, "id")
	expectError(t, open(t, table), `users.json:3: the key {"id":1} is a duplicate of`, "users.json:1;")

	table = scanUsers(t, someUsers...)
	table.Where(named(func(name string) bool { return name != "ann" }))
	index := table.Key((*users).keys, lookup.Fail, "id")
	mustOpen(t, table)
	expect(t, "after where", join(t, new(worker), lookup.Left, index, itself, 1), "1=amy")
}

func TestABadRowStopsTheLoad(t *testing.T) {
	table := scanUsers(t, user(1, "ann", 1), user(`"two"`, "bob", 1))
	table.Index((*users).keys)
	expectError(t, open(t, table), "users.json:2", "A bad row of a joined table")

	table = scanUsers(t, user(1, "ann", 1), user(2, "bob", "null"))
	table.Table().Time = "since"
	table.Versions((*users).keys)
	expectError(t, open(t, table), "users.json:2: its time is NULL")
}

func TestARefreshSwapsTheTable(t *testing.T) {
	table := scanUsers(t, someUsers[0])
	table.Table().Settings["refresh"] = []string{"1ms"}
	index := table.Index((*users).keys)
	mustOpen(t, table)
	expect(t, "at first", join(t, new(worker), lookup.Left, index, itself, 1, 2), "1=ann 2=")
	put(t, table.Files()[0], someUsers[1:2])
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if got := join(t, new(worker), lookup.Left, index, itself, 1, 2); got == "1= 2=bob" {
			return
		} else if got != "1=ann 2=" || time.Now().After(deadline) {
			t.Fatalf("it is %q", got)
		}
	}
}

func TestTheVersionAtARowsTime(t *testing.T) {
	table := scanUsers(t, append([]string{user(2, "gone", 20), user(1, "lost", 10)}, someUsers...)...)
	table.Table().Time = "since"
	table.Versions((*users).keys)
	table.DeleteWhen(named(func(name string) bool { return name == "gone" }))
	mustOpen(t, table)
	for _, c := range []struct {
		time   int64
		strict bool
		want   string
		read   int64
	}{
		{4, false, "1= 2= -1=", 0},
		{10, true, "1=amy 2= -1=", 1},
		{10, false, "1=ann 2=bob -1=", 2},
		{20, false, "1=ann 2= -1=", 2},
	} {
		w := new(worker)
		got := join(t, w, lookup.Left, table.AsOf(w.at(c.time, c.strict)), itself, 1, 2, null)
		expect(t, fmt.Sprint(c.time, c.strict), got, c.want)
		if counts := w.Tally.Join("users"); counts.StateEntriesRead != c.read || counts.NullKeys != 1 {
			t.Errorf("at %d, %d entries are read for %d NULL keys", c.time, counts.StateEntriesRead, counts.NullKeys)
		}
	}
}

// loggedUsers is users as a change log.
type loggedUsers struct{ users }

func (l *loggedUsers) Vectors() []column.Vector            { return append(l.users.Vectors(), &l.records) }
func (l *loggedUsers) keys(b *flow.Batch, keys *key.Batch) { l.users.keys(b, keys) }
func (l *loggedUsers) plain() *users                       { return &l.users }

func scanLog(t *testing.T) lookup.Scanned[loggedUsers] {
	message := func(op, side string, id int, name string, time int) string {
		return fmt.Sprintf(`{"op":%q,%q:{"id":%d,"name":%q},"source":{"ts_ms":%d}}`, op, side, id, name, time*1000)
	}
	table := tableOfFile(t, []string{
		message("r", "after", 1, "ann", 10),
		message("r", "after", 2, "bob", 10),
		message("c", "after", 3, "cat", 20),
		message("u", "after", 1, "__debezium_unavailable_value", 30),
		message("d", "before", 2, "bob", 30),
		message("u", "after", 3, "cyd", 40),
	})
	table.Key = []string{"id"}
	table.Columns[2] = schema.Column{Name: "since", Type: schema.TimestamptzOf(0), Meta: schema.ChangeTime}
	table.Columns = append(table.Columns,
		schema.Column{Name: "(change)", Type: schema.Of(schema.String), Meta: schema.Change})
	return lookup.Scan[loggedUsers](file.Source(table, debezium.Input(decode[*loggedUsers, *debezium.Reader])))
}

func TestAChangeLogAsOfATime(t *testing.T) {
	table := scanLog(t)
	table.Table().Time = "since"
	table.Versions((*loggedUsers).keys)
	mustOpen(t, table)
	for time, want := range map[int64]string{0: "1=ann 2=bob 3=", 20: "1=ann 2=bob 3=cat", 40: "1=ann 2= 3=cyd"} {
		w := new(worker)
		got := join(t, w, lookup.Left, table.AsOf(w.at(time, false)), (*loggedUsers).plain, 1, 2, 3)
		expect(t, fmt.Sprint("at ", time), got, want)
	}
}

func TestWhereAppliesToTheLatestStateOfAChangeLog(t *testing.T) {
	table := scanLog(t)
	table.Where(func(l *loggedUsers, b *flow.Batch, kept []int32) []int32 {
		return named(func(name string) bool { return name != "cyd" })(&l.users, b, kept)
	})
	index := table.Key((*loggedUsers).keys, lookup.Fail, "id")
	mustOpen(t, table)
	expect(t, "the state", join(t, new(worker), lookup.Left, index, (*loggedUsers).plain, 1, 2, 3), "1=ann 2= 3=")
}
