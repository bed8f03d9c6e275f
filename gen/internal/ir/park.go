package ir

import (
	"slices"

	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Lot is the rows that one join parks.
type Lot struct {
	Join *Join
	// Point is the number of the job's step at which a row is parked, and from which it goes on. That is the join's
	// own, unless an unnest or a collect comes earlier, as their rows refer to vectors that a batch does not carry.
	Point int
	// Kept are the vectors that a row has there. Prune must have run.
	Kept []Kept
	// Repeats names the other joins that a row passes again before Join.
	Repeats []string
}

// Kept is a column of a parked row.
type Kept struct {
	Alias  string
	Column *schema.Column
}

// Words returns each kept column with all that its stored form depends on.
func (l *Lot) Words() (words []string) {
	for _, k := range l.Kept {
		name := schema.Quote(k.Alias) + "." + schema.Quote(k.Column.Name)
		if k.Column.Meta == schema.Absence {
			words = append(words, "a default for "+name)
		} else {
			words = append(words, name+" "+k.Column.Type.String())
		}
	}
	return words
}

// Lots returns the job's in the order of their joins.
func (j *Job) Lots() (lots []*Lot) {
	point := 0
	var kept []Kept
	var passed []string
	if j.Input == nil || j.InPlace() != nil { // whose rows wait in their batch
		return nil
	}
	for _, c := range j.Input.Read() {
		kept = append(kept, Kept{j.Input.Name, c})
	}
	for n, step := range j.Steps {
		for _, join := range step.Traits().Joins {
			if join.Lookup != nil && join.Lookup.Retry.Parks {
				others := slices.DeleteFunc(slices.Clone(passed), func(name string) bool { return name == join.Name })
				lots = append(lots, &Lot{Join: join, Point: point, Kept: slices.Clone(kept), Repeats: others})
			}
			passed = append(passed, join.Name)
		}
		if point < n || isFanOut(step) {
			continue
		}
		point, passed = n+1, nil
		if join, isJoin := step.(*Join); isJoin {
			for _, c := range join.Gathered {
				kept = append(kept, Kept{join.Alias, c})
			}
		}
	}
	return lots
}

func isFanOut(step Step) bool {
	switch step.(type) {
	case *Unnest, *Collect:
		return true
	}
	return false
}
