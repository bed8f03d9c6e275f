package plan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/expr"
	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// maxVersionedTables is the most versioned tables that one job's state can tell apart.
const maxVersionedTables = 250

func timing(table *spec.Table, of *setting.Setting) spec.Text {
	for _, s := range table.Timing {
		if s.Name.Value == of.Name {
			return s.Name
		}
	}
	return spec.Text{}
}

func hasLateness(table *spec.Table) bool { return timing(table, setting.Lateness.Setting).Given() }

// checkTime finds the mistakes in a table's time, however the table is used.
func (p *planner) checkTime(table *spec.Table) {
	store.Settings(table.Timing, []*setting.Setting{
		{Name: setting.Lateness.Name, Check: setting.Lateness.Check}, setting.Idle.Setting, setting.MaxAhead.Setting,
	}, "time", table.Time.Pos, p.mistakes)
	if idle := timing(table, setting.Idle.Setting); idle.Given() && !hasLateness(table) {
		p.mistakes.Add(idle.Pos, "idle is for a table that is read as a stream, which takes a lateness")
	}
	if ahead := timing(table, setting.MaxAhead.Setting); ahead.Given() {
		p.checkMaxAhead(table, ahead)
	}
	if table.DeleteWhen.Given() && table == p.target && p.joined[table] == nil && p.versioned[table] == nil {
		p.mistakes.Add(table.DeleteWhen.Pos, "to delete rows of %q, move delete_when into the update", table.Name.Value)
	} else if replayed := p.joined[table]; table.DeleteWhen.Given() && p.used[table] && !p.written[table] &&
		(replayed != nil && !replayed.IsChangeLog || replayed == nil && p.versioned[table] == nil) {
		p.mistakes.Add(table.DeleteWhen.Pos,
			"delete_when is for a table that is upserted or joined with as_of, or a change log; "+
				"where leaves rows out of any other")
	}
	if !table.Time.Given() || table.Broken {
		return
	}
	p.checkTimeHasEffect(table)
	var names []string
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	switch at := slices.Index(names, table.Time.Value); {
	case at < 0:
		p.mistakes.Add(table.Time.Pos, "%q has no column %q%s", table.Name.Value, table.Time.Value,
			diag.Suggest(table.Time.Value, names))
	case table.Columns[at].Broken:
	case !table.Columns[at].Type.IsMoment():
		p.mistakes.Add(table.Time.Pos,
			"a time must be a timestamp or a date, but column %q is %s; for a count since 1970, "+
				"declare a timestamp with a format such as epoch_ms",
			names[at], table.Columns[at].Type)
	case table.Columns[at].HasDefault:
		p.mistakes.Add(table.Time.Pos, "the column of a table's time cannot have a default")
	}
}

func (p *planner) checkMaxAhead(table *spec.Table, ahead spec.Text) {
	switch {
	case !hasLateness(table) && (table != p.stream || !p.hasWithin()):
		p.mistakes.Add(ahead.Pos, "max_ahead is for a table that is read as a stream, which takes a lateness, "+
			"or for the stream of a dedupe with within")
	case p.job.Input != nil && !table.IsIncluded && !p.job.MayNotEnd():
		p.mistakes.Warn(ahead.Pos, "max_ahead has no effect here: it is for a job that does not end")
	}
}

// checkTimeHasEffect reports a time, a lateness or an idle that the job does not use. The report is only a warning if
// one edit would put it to use, and the job's rows are still what the spec says.
func (p *planner) checkTimeHasEffect(table *spec.Table) {
	name, versions := table.Name.Value, p.versioned[table]
	isWaiting := table == p.stream && p.job.Input.Waits
	switch {
	case !p.used[table] || table.IsIncluded:
	case isWaiting || versions != nil:
		p.checkIdleHasEffect(table)
	case table == p.stream && p.hasWithin():
		p.checkDedupeTime(table)
	case table == p.stream && p.hasWaitedTable(): // a join that would wait has its own mistake
	case table == p.stream && len(p.versioned) > 0:
		p.mistakes.Warn(table.Time.Pos, "the time of %q has no effect: no versioned table has a lateness, "+
			"so each is read whole first, and no row waits or is late", name)
	case table == p.stream:
		p.mistakes.Add(table.Time.Pos, "the stream's time is for a join with as_of that rows wait for, "+
			"or a dedupe with within, and this job has none; no row of %q is late", name)
	case slices.ContainsFunc(p.spec.Joins, func(j *spec.Join) bool { return j.Table.Value == name }): // each join warns
	default:
		p.mistakes.Add(table.Time.Pos, "time is for a table that is joined with as_of, and %q is not", name)
	}
}

func (p *planner) hasWaitedTable() bool {
	return slices.ContainsFunc(p.job.JoinedTables(), func(t *ir.Table) bool { return t.Waits })
}

// checkIdleHasEffect warns of an idle in a table that is never silent.
func (p *planner) checkIdleHasEffect(table *spec.Table) {
	idle := timing(table, setting.Idle.Setting)
	read := cmp.Or(p.versioned[table], p.job.Input)
	if idle.Given() && hasLateness(table) && !read.IsLive() && !mayBePipe(table) {
		p.mistakes.Warn(idle.Pos, "idle has no effect here: %q is read to its end, so it is never silent; "+
			"idle is for a table that is followed, piped or a topic", table.Name.Value)
	}
}

// mayBePipe reports whether a table's path is standard input, or is left to the environment.
func mayBePipe(table *spec.Table) bool {
	for _, s := range table.Settings {
		if s.Name.Value == connector.Path.Name && len(s.Values) > 0 {
			path := s.Values[0].Value
			return path == "-" || strings.HasPrefix(path, "/dev/") || strings.Contains(path, "${")
		}
	}
	return false
}

// latestState plans a change log that is joined without as_of. The join sees the table after all of its changes.
func (p *planner) latestState(from *spec.Table, table *ir.Table) {
	if !table.IsChangeLog {
		return
	}
	p.planReplay(from, table)
	what := "a change log is replayed"
	if table.IsReplicated {
		what = "a table's changes are followed"
	}
	if len(from.Key) == 0 {
		p.mistakes.Add(from.Name.Pos, "%s by key, so %q needs one", what, from.Name.Value)
	}
}

// planReplay plans what a versioned table has in common with a change log that is replayed to its end.
func (p *planner) planReplay(from *spec.Table, table *ir.Table) {
	if p.spec.OutputTo(from.Name.Value) == nil { // or else it is of the rows that are written
		table.DeleteWhen = p.condition(from.DeleteWhen, expr.Scope{p.relation(from, from.Name.Value, false)})
	}
	table.Duplicates = "last"
	if from.Duplicates.Given() && from.Duplicates.Value != "last" {
		p.mistakes.Add(from.Duplicates.Pos,
			"the rows of a key in %q are its versions, and of two with the same time the last always wins",
			from.Name.Value)
	}
	if table.IsChangeLog {
		table.Columns = append(table.Columns, schema.Column{
			Name: "(change)", Type: schema.Of(schema.String), Meta: schema.Change,
		})
	}
}

// readAsStream marks a table as one whose watermark rows wait for, or whose rows wait.
func readAsStream(from *spec.Table, table *ir.Table) {
	table.Waits = true
	keepTiming(from, table)
}

// keepTiming gives a table its time, and the settings of that.
func keepTiming(from *spec.Table, table *ir.Table) {
	table.Time = from.Time.Value
	for _, s := range from.Timing {
		if len(s.Values) > 0 && table.Settings != nil {
			table.Settings[s.Name.Value] = []string{s.Values[0].Value}
		}
	}
}

// versions plans a table that is joined as of a time.
func (p *planner) versions(from *spec.Table, at spec.Text) *ir.Table {
	table := p.source(from, at)
	table.Versioned, table.Time = true, from.Time.Value
	p.planReplay(from, table)
	if !from.Time.Given() {
		p.mistakes.Add(at.Pos, "as_of needs the time of each version; give %q time: {column: ...}", from.Name.Value)
	}
	if from.Where.Given() {
		p.mistakes.Add(from.Where.Pos, "where would bring back an old version whenever it left out a newer one; "+
			"put the condition in the join's on, or in delete_when")
	}
	switch {
	case hasLateness(from):
		readAsStream(from, table)
	case table.IsReplicated: // which checkLiveKeys refuses
	case table.Follows && p.spec.IsInPlace():
		p.mistakes.Add(at.Pos, "%q is followed, and an update in place reads it whole; remove follow", from.Name.Value)
	case table.Follows:
		p.mistakes.Add(at.Pos, "%q is followed, so it cannot be read whole; give its time a lateness, even 0s",
			from.Name.Value)
	}
	if len(p.versioned) == maxVersionedTables {
		p.mistakes.Add(at.Pos, "a job has at most %d versioned tables", maxVersionedTables)
	}
	return table
}

// temporalJoin plans a join with as_of. before has the relations that as_of may name.
func (p *planner) temporalJoin(from *spec.Join, table *spec.Table, join *ir.Join, on *expr.Expr, before expr.Scope) {
	refused := map[string]spec.Text{"retry_miss": from.RetryAt, "strategy": from.Strategy}
	if len(from.FirstBy) > 0 {
		refused["first_by"] = from.FirstBy[0]
	}
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		if refused[name].Given() {
			p.mistakes.Add(refused[name].Pos,
				"a join with as_of reads its table and takes the one version that is valid at that time, "+
					"so it has no %s",
				name)
		}
	}
	if p.versioned[table] == nil {
		p.versioned[table] = p.versions(table, from.AsOf)
	}
	join.Table, join.Index = p.versioned[table], p.versioned[table].KeyIndex
	asOf := p.asOfOptions(from, join.Table)
	own := &expr.Relation{
		Alias:  join.Name,
		Hidden: "as_of is the time of the row that asks, so it names the stream, and not " + strconv.Quote(join.Name),
	}
	at, mistake := expr.Value(from.AsOf.Value, append(slices.Clip(before), own))
	switch {
	case mistake != nil:
		from.AsOf.Report(p.mistakes, mistake)
		return
	case !at.Type.IsMoment() || at.IsNullConst():
		p.mistakes.Add(from.AsOf.Pos, "as_of must be a timestamp or a date, but %q is %s", at.SQL, at.Type)
		return
	case !join.Table.Waits || p.stream == nil:
	case !hasLateness(p.stream):
		p.mistakes.Add(from.AsOf.Pos, "%q has a lateness, so rows wait for it, and %q needs time: {column: ..., "+
			"lateness: ...} too; without a lateness %[1]q is read whole first",
			table.Name.Value, p.stream.Name.Value)
	case at.Op != expr.Column || at.Ref != expr.Ref{Relation: p.stream.Name.Value, Column: p.stream.Time.Value}:
		p.mistakes.Add(from.AsOf.Pos, "rows wait for %q by the stream's time, so as_of must be %s.%s", table.Name.Value,
			p.stream.Name.Value, p.stream.Time.Value)
	default:
		readAsStream(p.stream, p.job.Input)
	}
	asOf.Expr = expr.Ticks(at)
	addAsked(join, at, false)
	join.AsOf, join.NotNull = asOf, []*expr.Expr{at}
	if on != nil {
		p.keyVersions(from, table, join, on.Conjuncts())
	} else if !from.On.Given() {
		p.keyVersions(from, table, join, nil)
	}
}

// asOfOptions plans which of a key's versions a row meets.
func (p *planner) asOfOptions(from *spec.Join, table *ir.Table) *ir.AsOf {
	asOf := &ir.AsOf{Strict: from.Strict.Value == "true", Direction: cmp.Or(from.Direction.Value, ir.Backward)}
	if !from.Tolerance.Given() {
		if table.Waits && asOf.Direction != ir.Backward {
			p.mistakes.Add(from.Direction.Pos, "rows wait for %q, and without a tolerance a row would wait for ever "+
				"for a later version; give this join one, such as tolerance: 10m", table.Name)
		}
		return asOf
	}
	tolerance, err := setting.ParseDuration(from.Tolerance.Value)
	switch {
	case strings.Contains(from.Tolerance.Value, "$"):
		p.mistakes.Add(from.Tolerance.Pos,
			"tolerance is compiled in, so it cannot come from a parameter or the environment")
	case err != nil:
		p.mistakes.Add(from.Tolerance.Pos, "tolerance: %v", err)
	case tolerance == 0 && asOf.Strict:
		p.mistakes.Add(from.Tolerance.Pos,
			"a tolerance of 0s allows only the row's own time, which strict passes over, so nothing can match")
	}
	asOf.Tolerance = &tolerance
	return asOf
}

// refuseAsOfOptions reports the keys of a join that need as_of, which it lacks. It returns whether there are any.
func (p *planner) refuseAsOfOptions(from *spec.Join) (hasAny bool) {
	options := map[string]spec.Text{"strict": from.Strict, "direction": from.Direction, "tolerance": from.Tolerance}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if options[name].Given() {
			p.mistakes.Add(options[name].Pos, "%s is for a join with as_of", name)
			hasAny = true
		}
	}
	return hasAny
}

// lookAhead returns how much later than a row the versions may be that it waits for.
func lookAhead(joins []*ir.Join) (longest time.Duration) {
	for _, join := range joins {
		if join.Table.Waits && join.AsOf.Direction != ir.Backward {
			longest = max(longest, *join.AsOf.Tolerance)
		}
	}
	return longest
}
