package dedupe

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/lookupgen/lookupgen/internal/fuzzing"
	"github.com/lookupgen/lookupgen/runtime/internal/chain"
	"github.com/lookupgen/lookupgen/runtime/internal/checkpoint"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/disk/disktest"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/internal/keyset"
	"github.com/lookupgen/lookupgen/runtime/internal/ticks"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// FuzzKeys takes a head, which is a checkpoint's token or a group's place, and a body, which is a file of keys or a
// record of a log. The words FILE and DIGEST in the head stand for the body's checksums.
func FuzzKeys(f *testing.F) {
	s := newBareSession(0)
	defer s.close()
	fingerprint, _ := json.Marshal(s.fingerprint()) // It is only strings.
	entry := []byte("\x03tea\x07\x00\x00\x00\x00\x00\x00\x00")
	for _, files := range []string{`"recent":{FILE}`, `"runs":[{FILE,"entries":1}]`} {
		head := fmt.Appendf(nil, `{"version":1,"fingerprint":%s,"greatest":7,"sets":[{"seed":"1","files":1,%s}]}`,
			fingerprint, files)
		fuzzing.Must(f, restoreKeys(f, head, entry))
		f.Add(false, head, entry)
	}
	head := fmt.Appendf(nil, `{"version":1,"fingerprint":"%d","greatest":7,"floors":[0],"last":{"digest":"DIGEST"}}`,
		s.digest())
	const previousBytes = 16
	record := binary.LittleEndian.AppendUint64(append([]byte{formatVersion}, make([]byte, previousBytes)...), 7)
	fuzzing.Must(f, takeOverKeys(f, head, append(record, "\x00\x03tea\x0e"...)))
	for _, entries := range []string{"\x00\x03tea\x0e", "\x00\xff\xff\xff\xff\x07"} {
		f.Add(true, head, append(bytes.Clone(record), entries...))
	}
	f.Fuzz(func(t *testing.T, isGrouped bool, head, body []byte) {
		load := restoreKeys
		if isGrouped {
			load = takeOverKeys
		}
		fuzzing.Budget{Fixed: 16 << 20, PerByte: 16 << 10}.Run(t, len(head)+len(body), func() {
			_ = load(t, head, body) // It may refuse them.
		})
	})
}

// newBareSession returns a session of one step that forgets, with no stream.
func newBareSession(scopes int) *session {
	step := Step{Key: []string{"in.a string"}, Forgets: true}
	s := &session{Steps: &Steps{List: []Step{step}}, stream: &schema.Table{}, greatest: []int64{earliest}}
	s.clock = ticks.ClockOf(&schema.Table{
		Time: "at", Columns: []schema.Column{{Name: "at", Type: schema.Type{Kind: schema.Timestamp}}},
	})
	s.states = []state{{Step: step, keys: keyset.New(keyset.Config{IsTimed: true, Scopes: scopes}), reach: 10}}
	return s
}

// restoreKeys also commits the keys again.
func restoreKeys(t testing.TB, head, body []byte) error {
	const name = "dedupe-1-1.keys"
	in, err := checkpoint.Open(disktest.New(), "/state")
	fuzzing.Must(t, err)
	fuzzing.Must(t, disk.WriteFile(in.Disk, in.Path(name), body))
	file := fmt.Appendf(nil, `"name":%q,"size":%d,"crc32":%d`, name, len(body), crc32.ChecksumIEEE(body))
	p := participant{newBareSession(0)}
	defer p.close()
	p.options.Warn = func(string, ...any) {}
	if err := p.Restore(in, bytes.ReplaceAll(head, []byte("FILE"), file)); err != nil {
		return err
	}
	_, err = p.Prepare(t.Context(), 1)
	return err
}

func takeOverKeys(t testing.TB, head, body []byte) error {
	s := newBareSession(1)
	defer s.close()
	position := group.Position{
		Dedupe: string(bytes.ReplaceAll(head, []byte("DIGEST"), fmt.Append(nil, xxh3.Hash(body)))),
	}
	var at place
	if err := s.parsePlace(position, &at); err != nil {
		return err
	}
	logs := oneRecord{record: body}
	s.handover = &handover{logs: logs, chains: []*chain.Chain{{Ends: at.Ends, Logs: logs, Version: formatVersion}}}
	return s.loadChain(t.Context(), 0)
}

// oneRecord is logs that can only be read.
type oneRecord struct {
	group.Logs
	record []byte
}

func (oneRecord) Name() string { return "the log" }
func (oneRecord) Close()       {}

func (o oneRecord) Read(_ context.Context, _ int32, _, _ int64, take func(int64, []byte) error) error {
	return take(0, o.record)
}
