package fuzzing

import (
	"bytes"
	"io"

	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

type object struct {
	io.Reader
	content []byte
	patches [][]byte
}

// Object returns a file in memory.
func Object(content []byte, patches ...[]byte) format.Object {
	return &object{bytes.NewReader(content), content, patches}
}

func (*object) Name() string                  { return "file" }
func (*object) Folders() map[string]*string   { return nil }
func (*object) Partition() map[string]*string { return nil }
func (*object) IsPipe() bool                  { return false }
func (*object) Advance(float64)               {}
func (*object) Tail() *format.Tail            { return nil }
func (*object) IsOwn() bool                   { return false }
func (*object) Sparse() []schema.Field        { return nil }

func (*object) IsNullFolder(*schema.Column) bool { return false }
func (*object) Catalog() format.Catalog          { return nil }

func (o *object) Peek(n int) ([]byte, error)         { return o.content[:min(n, len(o.content))], nil }
func (o *object) Random() (*io.SectionReader, error) { return section(o.content), nil }

func (o *object) Patches() (patches []*io.SectionReader, _ error) {
	for _, patch := range o.patches {
		patches = append(patches, section(patch))
	}
	return patches, nil
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// Messages parses a topic's messages, which are separated by a line of "--". A message is its key, a line of "=" and
// its value. A tombstone is only its key.
func Messages(content []byte) *format.Messages {
	messages := &format.Messages{Topic: "topic"}
	for part := range bytes.SplitSeq(content, []byte("\n--\n")) {
		key, value, _ := bytes.Cut(part, []byte("\n=\n"))
		messages.All = append(messages.All, format.Message{
			Offset: 2 * int64(len(messages.All)), Key: key, Value: value,
			Headers: []format.Header{{Key: string(key), Value: value}},
		})
	}
	return messages
}

func (*object) Local() *io.SectionReader { return nil }
