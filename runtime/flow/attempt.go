package flow

// Attempt lets a stage try the later stages out. It calls run, and keeps back the rows and the counts that come of it.
// If judge accepts the rows that were rejected meanwhile, all of that is let out, and otherwise it is dropped.
type Attempt func(run func() error, judge func(rejects []Reject) bool) (Verdict, error)

// Verdict is how an attempt ended.
type Verdict uint8

// The verdicts.
const (
	Refused Verdict = iota
	Accepted
	// TooLarge attempts made too many rows to keep back, and were dropped without being judged.
	TooLarge
)

// AddRequests adds only what other's joins asked of their stores, which has happened even if its rows do not count.
func (t *Tally) AddRequests(other *Tally) {
	for alias, more := range other.Joins {
		t.Join(alias).addRequests(more)
	}
}
