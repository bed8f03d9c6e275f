package change

import (
	"fmt"
	"strings"
	"testing"
)

// Each row of these logs is a letter, the time at which it was sent, and perhaps @ and its partition. A * marks the
// rows that a snapshot ends. The letters are F, M and L for the first, middle and last rows of a whole snapshot, I for
// an incremental one, R for an unmarked row, and C for a change.
func TestWhichRowsASnapshotEnds(t *testing.T) {
	marks := map[rune]Mark{'F': First, 'M': Middle, 'L': Last, 'I': Incremental, 'R': Unmarked}
	for name, rows := range map[string]string{
		"one snapshot":                   "F1 M1 L2 C3",
		"two, back to back":              "F1* L1* L9",
		"two, at one time":               "M1* L1* C1* M1 L1",
		"two, without times":             "F0* L0* F0 L0",
		"the first comes after changes":  "C1* F2 L2 C3",
		"the second is unfinished":       "F1 L1 C2 F3 M3",
		"the second is given up":         "F1 L1 C2 F3 M3 C4",
		"the first is begun again":       "F1* M1* F3 M3 L3",
		"an old connector marks no end":  "M1* C2* M3 M3 C4",
		"incremental and unmarked rows":  "F1 L1 C2 I3 C4 R5 C6",
		"unmarked rows before the last":  "C1* R2 R2 L2",
		"partitions dumped to one file":  "M2 M3 C9 F1 M2 L4 C8 M2 C7",
		"such a dump, at one time":       "M1 F1 L1",
		"a partition that has no marks":  "F1@0* L2@0* F7@0 L8@0 M1@1* C4@1* M7@1 C9@1",
		"one that has no rows any more":  "F1@0* L2@0* F7@0 L8@0 M1@1* C4@1* C9@1",
		"shared, and no last is seen":    "F1* C2* F3 M3 C4",
		"partitions without a first row": "M2@0* L2@0* M8@0 L8@0 M1@1* C4@1* M7@1",
	} {
		log := Log{IsShared: strings.HasPrefix(name, "shared")}
		var partitions [2]Partition
		var records []Record
		for row := range strings.FieldsSeq(rows) {
			var letter rune
			var partition int32
			r := Record{Kind: Snapshot, Flags: Logged}
			_, _ = fmt.Sscanf(row, "%c%d@%d", &letter, &r.Sent, &partition) // the partition may be missing
			r.Mark = marks[letter]
			if letter == 'C' {
				r.Kind = Version
			}
			if err := log.Follow(&partitions[partition], partition, &r); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			records = append(records, Parse(string(r.Append(nil))))
		}
		for n, row := range strings.Fields(rows) {
			if isGone := log.Endings().Gone(&records[n]) != Never; isGone != strings.HasSuffix(row, "*") {
				t.Errorf("%s: that row %d of %s is ended is %t", name, n+1, rows, isGone)
			}
		}
	}
}

func TestADumpOfPartitionsWithTwoSnapshotsIsRefused(t *testing.T) {
	var log Log
	var partition Partition
	var err error
	for _, r := range []Record{
		{Kind: Snapshot, Mark: First, Sent: 1}, {Kind: Snapshot, Mark: First, Sent: 500}, {Kind: Version, Sent: 1000},
		{Kind: Snapshot, Mark: Last, Sent: 2},
	} {
		if err != nil {
			t.Fatalf("rows that are in order are refused: %v", err)
		}
		err = log.Follow(&partition, 0, &r)
	}
	if err != errUnordered {
		t.Errorf("the error is %v", err)
	}
}
