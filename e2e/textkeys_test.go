package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
)

const textKeyColumns = "u: uuid, ip: ip, net: cidr"

var textKeyConditions = []string{
	"t.u = s.u", "t.ip = s.ip", "t.net = s.net", "t.u = s.u and t.ip = s.ip and t.net = s.net",
	"t.ip is not distinct from s.ip",
}

func init() {
	for _, store := range sqlStores {
		add := func(name, table, body string) {
			tables := fmt.Sprintf("t: {%s: {url: '${URL}', table: spelled}, %s}", store, table)
			if strings.Contains(body, "from: s") {
				tables += ", s: {file: {path: in.json, format: json}, columns: {id: int32, word: string, " +
					textKeyColumns + "}}"
			}
			if strings.Contains(body, "into: o") {
				tables += ", o: {file: {path: '-', format: csv, header: false}}"
			}
			addSpec("textkeys/"+name+"-"+store,
				fmt.Sprintf("{version: 1, name: spelled, tables: {%s}, %s}", tables, body))
		}
		columns := "columns: {id: int32, n: int32, " + textKeyColumns + "}"
		for i, on := range textKeyConditions {
			add(fmt.Sprint("find", i), columns,
				"from: s, joins: [{inner: t, on: "+on+"}], select: [s.id, t.id as found], into: o")
		}
		add("update", "key: [u, ip], "+columns, "from: s, update: {table: t, on: t.u = s.u, set: {n: t.n + 1}}")
		add("sweep", "key: [u, ip], "+columns, "update: {table: t, where: t.id % 2 = 0, set: {n: t.n + 10}}")
		add("word", "columns: {id: int32, word: string}",
			"from: s, joins: [{inner: t, on: t.word = s.word collate nocase}], select: [t.id], into: o")
	}
}

// textKeysOf returns the usual text of the keys that a number stands for.
func textKeysOf(n int) (uuid string, address netip.Addr) {
	address = netip.MustParseAddr(fmt.Sprintf("2001:db8::ab:%x", n))
	if n%3 == 0 {
		address = netip.AddrFrom4([4]byte{10, 0, 0, byte(n)})
	}
	return fmt.Sprintf("a0eebc99-9c0b-4ef8-bb6d-6bb9bd38%04x", n), address
}

// respell returns a row's three keys, each in one of the spellings that a scan reads.
func respell(random *rand.Rand, n int) []any {
	pick := func(choices ...string) string {
		chosen := choices[random.IntN(len(choices))]
		return []string{chosen, chosen, chosen, " " + chosen, chosen + " "}[random.IntN(5)]
	}
	uuid, address := textKeysOf(n)
	bare, bits := strings.ReplaceAll(uuid, "-", ""), fmt.Sprint("/", address.BitLen())
	return []any{
		pick(uuid, bare, strings.ToUpper(uuid), strings.ToUpper(bare), strings.ToUpper(uuid[:8])+uuid[8:], "{"+uuid+"}",
			"urn:uuid:"+uuid),
		pick(address.String(), address.StringExpanded(), strings.ToUpper(address.String())),
		pick(address.String(), address.String()+bits, strings.ToUpper(address.StringExpanded())+bits),
	}
}

// fillSpelled stores the row of each id with the keys of id / copies, and asks for each of those keys.
func fillSpelled(c sqlClient, dir, textType string, keys, copies int) {
	c.run(fmt.Sprintf(`drop table if exists spelled;
		create table spelled (id int, n int default 0, u %s, ip %[1]s, net %[1]s);
		create index spelled_u on spelled (u); create index spelled_ip on spelled (ip)`, textType))
	random := rand.New(rand.NewPCG(3, 4))
	var rows, asked []string
	for id := range keys * copies {
		rows = append(rows, fmt.Sprintf("(%d, '%s', '%s', '%s')", append([]any{id}, respell(random, id/copies)...)...))
	}
	c.run("insert into spelled (id, u, ip, net) values " + strings.Join(rows, ", "))
	for n := range keys + 1 {
		uuid, address := textKeysOf(n)
		asked = append(asked, fmt.Sprintf(`{"id": %d, "u": "%s", "ip": "%s", "net": "%[3]s"}`+"\n", n, uuid, address))
	}
	writeFile(c.t, dir, "in.json", strings.Join(asked, ""))
}

var textTypes = map[string][]string{
	"postgres": {"text", "char(60)"},
	"mysql": {
		"varchar(60) collate utf8mb4_general_ci", "varchar(60) collate utf8mb4_nopad_bin",
		"char(60) character set latin1",
	},
}

func expectSameLines(t *testing.T, what, got, want string) {
	t.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(want) {
		counts[line]++
	}
	for line := range strings.Lines(got) {
		counts[line]--
	}
	for line, missing := range counts {
		if missing != 0 {
			t.Fatalf("%s: the line %q is missing %d times", what, line, missing)
		}
	}
}

func TestAKeyThatIsKeptAsTextIsFoundOnceInEverySpelling(t *testing.T) {
	const keys, copies = 20, 12
	var want string
	for id := range keys * copies {
		want += fmt.Sprintf("%d,%d\n", id/copies, id)
	}
	for _, store := range sqlStores {
		for _, textType := range textTypes[store] {
			c, dir := newSQLClient(t, store), t.TempDir()
			fillSpelled(c, dir, textType, keys, copies)
			c.run("insert into spelled (id, ip) values (-1, null), (-2, '')")
			find := func(i int) string {
				return runJob(t, dir, fmt.Sprintf("textkeys/find%d-%s", i, store), "--t.url", c.URL)
			}
			for i, on := range textKeyConditions {
				expectSameLines(t, store+" "+textType+" "+on, find(i), want)
			}
			writeFile(t, dir, "in.json", `{"id": 0, "u": null, "ip": null, "net": null}`)
			expectSameLines(t, store+" "+textType+" NULL", find(len(textKeyConditions)-1), "0,-1\n0,-2\n")
		}
	}
}

func TestAnUpdateHitsKeysThatAreKeptAsTextInAnySpelling(t *testing.T) {
	for _, store := range sqlStores {
		for _, textType := range textTypes[store] {
			c, dir := newSQLClient(t, store), t.TempDir()
			fillSpelled(c, dir, textType, 60, 1)
			const keys = "select concat(u, ip) from spelled order by id"
			before := c.values(keys)
			runJob(t, dir, "textkeys/update-"+store, "--t.url", c.URL, "--batch-rows", "7")
			runJob(t, dir, "textkeys/sweep-"+store, "--t.url", c.URL)
			c.expect("select count(*) from spelled where n = 11 - id % 2 * 10", "60")
			c.expect(keys, before)
		}
	}
}

func TestASpellingThatIsWrittenWhileAJobRunsIsFound(t *testing.T) {
	c, dir := newSQLClient(t, "postgres"), t.TempDir()
	fillSpelled(c, dir, "text", 1, 1)
	job := jobCommand(dir, "textkeys/find1-postgres", "--t.url", c.URL, "--s.path", "-")
	output, err := job.StdoutPipe()
	must(t, err)
	input := startWithInput(t, job, `{"id": 1, "ip": "10.0.0.0"}`+"\n")
	first := make([]byte, len("1,0\n"))
	_, err = io.ReadFull(output, first)
	must(t, err)

	c.run("insert into spelled (id, ip) values (7, '0:0::00FF')")
	found := make(chan struct{})
	go func() {
		_, _ = io.ReadFull(output, first)
		close(found)
	}()
	eventually(t, "the new row is found", func() bool {
		select {
		case <-found:
			return true
		default:
			_, _ = io.WriteString(input, `{"id": 2, "ip": "::ff"}`+"\n")
			return false
		}
	})
	must(t, input.Close())
	_, _ = io.Copy(io.Discard, output)
	must(t, job.Wait())
	if string(first) != "2,7\n" {
		t.Errorf("it found %q", first)
	}
}

func TestNocaseKnowsEveryLetterWhereTheServersIndexKnowsOnlyASCII(t *testing.T) {
	c, dir := newSQLClient(t, "postgres"), t.TempDir()
	c.run(`drop table if exists spelled; create table spelled (id int, word text collate "C");
		create index on spelled (lower(word));
		insert into spelled values (1, 'école'), (2, 'École'), (3, 'ÉCOLE'), (4, 'éCOLE'), (5, 'ecole'), (6, 'k'),
			(7, U&'\212A'), (8, '')`)
	for word, want := range map[string]string{
		"ÉcolE": "1\n2\n3\n4\n", "école": "1\n2\n3\n4\n", "K": "6\n7\n", "\u212A": "6\n7\n", "": "8\n",
	} {
		writeFile(t, dir, "in.json", `{"word": "`+word+`"}`)
		expectSameLines(t, word, runJob(t, dir, "textkeys/word-postgres", "--t.url", c.URL), want)
	}
}
