package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/store"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/fingerprint"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// checkpoint says whether the new job resumes a checkpoint, or a group, that the old one has stopped with.
func (c *comparison) checkpoint() Verdict {
	if why := c.before.whyNoCheckpoint(); why != "" {
		return Verdict{Summary: "none is kept, as " + why}
	}
	var v Verdict
	if why := c.after.whyNoCheckpoint(); why != "" {
		v.Refusals = []string{"the new job can keep none, as " + why}
	} else {
		v.Refusals = slices.Concat(c.ownerRefusals(), c.streamRefusals(), c.stateRefusals(), c.dedupeRefusals(),
			c.paramRefusals(), c.outputRefusals())
	}
	if !v.Holds() {
		v.Summary = "does not resume"
		return v
	}
	return Verdict{Summary: "resumes", Notes: c.checkpointNotes()}
}

// whyNoCheckpoint returns nothing if the job may have a checkpoint or a group.
func (s Side) whyNoCheckpoint() string {
	if s.Job.Input.IsPlaceholder {
		return "the job has no stream"
	}
	for _, input := range s.inputs() {
		table := s.Spec.Table(input.Name)
		isOfFiles := store.Of(table).Partitions != connector.NoPartitions
		if !input.IsTopic && !isOfFiles || store.Setting(table, connector.Path.Setting) == "-" {
			return input.Name + " cannot be read again from a place"
		}
	}
	for _, output := range s.written() {
		switch {
		case s.isOneFile(output) && !s.isPipe(output):
			return output.Table.Name + " is a single file"
		case output.Update == nil && !s.isPipe(output) &&
			strings.HasPrefix(store.WriteMode(s.table(output)).Value, "overwrite"):
			return output.Table.Name + " is overwritten"
		}
	}
	return ""
}

// inputs returns the stream, and the tables that its rows wait for.
func (s Side) inputs() []*ir.Table {
	if wait := s.wait(); wait != nil {
		return append([]*ir.Table{s.Job.Input}, wait.Tables...)
	}
	return []*ir.Table{s.Job.Input}
}

func (s Side) wait() *ir.Wait {
	for _, step := range s.Job.Steps {
		if wait, isWait := step.(*ir.Wait); isWait {
			return wait
		}
	}
	return nil
}

func (c *comparison) ownerRefusals() []string {
	before, after := c.before.Job, c.after.Job
	if before.Name != after.Name && (before.IsUpdate() || after.IsUpdate()) && c.before.group() == "" {
		return []string{fmt.Sprintf("it belongs to the job %q, and an update shares it with no other", before.Name)}
	}
	return nil
}

func (s Side) group() string { return s.setting(s.Job.Input, connector.Group.Name) }

func (s Side) setting(table *ir.Table, name string) string {
	return s.meaning.WithDefaults(strings.Join(table.Settings[name], ","))
}

// inputPairs yields the inputs that both jobs have.
func (c *comparison) inputPairs(yield func(before, after *ir.Table) bool) {
	others := c.after.inputs()
	for n, before := range c.before.inputs() {
		at := slices.IndexFunc(others[1:], func(t *ir.Table) bool { return t.Name == before.Name }) + 1
		if n == 0 {
			at = 0
		}
		if (n == 0 || at > 0) && !yield(before, others[at]) {
			return
		}
	}
}

func (c *comparison) streamRefusals() (refusals []string) {
	if before, after := c.before.group(), c.after.group(); before != after {
		refusals = append(refusals, fmt.Sprintf("the stream's group is %q, and was %q, so the job would start again",
			after, before))
	}
	for before, after := range c.inputPairs {
		topic := connector.Topic.Name
		if before.IsTopic != after.IsTopic || c.before.setting(before, topic) != c.after.setting(after, topic) {
			refusals = append(refusals, fmt.Sprintf("it has a place in %s, and not in %s", before.About, after.About))
		}
	}
	return refusals
}

func (c *comparison) stateRefusals() []string {
	before, after := c.before.wait(), c.after.wait()
	switch {
	case before == nil:
		return nil
	case after == nil:
		return []string{"it holds the state of a join that waits, and the new job has none"}
	case c.before.group() != "": // A group has no state but its offsets, from which the job builds it again.
		return nil
	}
	var refusals []string
	for was, now := range c.inputPairs {
		name := now.Name
		if now == after.Input {
			name = "the stream"
		}
		found := fingerprint.Differences(name, c.before.fingerprint(was), c.after.fingerprint(now))
		refusals = append(refusals, found...)
	}
	found := fingerprint.Differences("the versioned tables", namesOf(before.Tables), namesOf(after.Tables))
	return append(refusals, found...)
}

func namesOf(tables []*ir.Table) (names []string) {
	for _, table := range tables {
		names = append(names, table.Name)
	}
	return names
}

// fingerprint returns what the state of a join that waits says of one of its inputs.
func (s Side) fingerprint(table *ir.Table) []string {
	var keyings []string
	switch {
	case table == s.Job.Input && s.Job.Dedupes() != nil:
		return fingerprint.Table(&table.Table, fingerprint.InOrder)
	case table == s.Job.Input:
		return fingerprint.Table(&table.Table, "")
	case table.KeyIndex != nil:
		keyings = []string{fingerprint.DeclaredKey(&table.Table)}
	default:
		for _, keying := range table.Keyings() {
			keyings = append(keyings, keying.PartsInWords())
		}
	}
	return fingerprint.Table(&table.Table, fingerprint.Keyings(keyings))
}

func (s Side) dedupes() (words []string) {
	for _, d := range s.Job.Dedupes() {
		var time *schema.Column
		if d.Within != nil {
			time = s.Job.Input.Column(s.Job.Input.Time)
		}
		words = append(words, fingerprint.Dedupe(d.Fingerprint, time))
	}
	return words
}

// lots returns what the rows that the job parks depend on.
func (s Side) lots() (words []string) {
	for _, lot := range s.Job.Lots() {
		words = append(append(words, lot.Join.Name), lot.Words()...)
	}
	return words
}

func (c *comparison) dedupeRefusals() []string {
	before, after := c.before.dedupes(), c.after.dedupes()
	switch {
	case before == nil || slices.Equal(before, after):
		return nil
	case after == nil:
		return []string{"it holds the keys of a dedupe, and the new job has none"}
	}
	return []string{fmt.Sprintf("it holds the keys of a dedupe by %s, and the new job has one by %s",
		strings.Join(before, " and one by "), strings.Join(after, " and one by "))}
}

// paramRefusals finds the defaults that have changed under state which depends on them.
func (c *comparison) paramRefusals() (refusals []string) {
	for _, now := range c.after.Job.Params {
		for _, was := range c.before.Job.Params {
			haveDefaults := was.Default != nil && now.Default != nil
			isChanged := was.Name == now.Name && haveDefaults && *was.Default != *now.Default
			if isChanged && !was.IsUnused && !now.IsUnused && c.before.wait() != nil {
				refusals = append(refusals, fmt.Sprintf("it may hold rows and versions from a run that had the "+
					"parameter %s as %q, which is no longer its default", now.Name, *was.Default))
			}
		}
	}
	return refusals
}

// outputRefusals follows the coordinator, which asks the outputs that store an epoch whether they hold the last commit.
func (c *comparison) outputRefusals() (refusals []string) {
	if c.before.group() != "" { // whose offsets serve any output
		return nil
	}
	isKnown, hasAtomic := false, ""
	for _, p := range c.pairs {
		if p.after == nil {
			continue
		}
		isAtomic := c.after.isAtomic(p.after)
		if isAtomic && hasAtomic == "" {
			hasAtomic = p.name()
		}
		if p.before == nil || c.before.isAtomic(p.before) != isAtomic {
			continue
		}
		isNamedAlike := p.before.Table.Name == p.name()
		isKnown = isKnown || isNamedAlike || isAtomic && c.isSamePlace(p)
		if isAtomic && isNamedAlike && !c.isSamePlace(p) {
			refusals = append(refusals, p.name()+" is in another place, which does not hold its commits")
		}
	}
	if hasAtomic != "" && !isKnown {
		refusals = append(refusals, hasAtomic+" does not hold its commits, and nor does another output")
	}
	return refusals
}

func (c *comparison) checkpointNotes() (notes []string) {
	if c.before.dedupes() == nil && c.after.dedupes() != nil {
		notes = append(notes, "the dedupe is new, so it knows no key of the earlier runs")
	}
	if before := c.before.lots(); before != nil && !slices.Equal(before, c.after.lots()) {
		notes = append(notes, "it resumes only while no row is parked, as the new job parks other rows or none")
	}
	for before, after := range c.inputPairs {
		if !before.IsTopic && !store.IsSameTable(c.before.declared(before), c.after.declared(after)) {
			notes = append(notes, fmt.Sprintf("it knows a file by its path, so of %s it reads every file that it has "+
				"not read under that path", after.Name))
		}
	}
	for _, p := range c.pairs {
		if p.before == nil {
			notes = append(notes, p.name()+" is new, so it gets nothing that the earlier runs have read")
		}
	}
	return notes
}
