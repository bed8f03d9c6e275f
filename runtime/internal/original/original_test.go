package original

import (
	"reflect"
	"testing"
)

func TestAMessageComesBackWhole(t *testing.T) {
	for _, want := range []Message{
		{Value: []byte(`{"id":1}`)},
		{Value: []byte(marker + "\x02k\x00value")},
		{Key: []byte{}, Value: []byte{}},
		{Key: []byte("\xff"), Value: []byte("v"), Headers: []Header{{"a", nil}, {"a", []byte{}}, {"", []byte("\x00")}}},
	} {
		if got := Cut(want.Join()); !reflect.DeepEqual(got, want) {
			t.Errorf("%q came back as %q", want, got)
		}
	}
}

// A checkpoint holds this text, so it must stay readable.
func TestTheStoredTextIsRead(t *testing.T) {
	const stored = "\xff\xfemessage\x01\x02k\x01\x02h\x03hv{}"
	want := Message{Key: []byte("k"), Value: []byte("{}"), Headers: []Header{{"h", []byte("hv")}}}
	if got := Cut(stored); !reflect.DeepEqual(got, want) {
		t.Errorf("it is read as %q", got)
	}
	for end := range len(stored) - len(want.Value) {
		if got := Cut(stored[:end]); string(got.Value) != stored[:end] || got.Key != nil {
			t.Errorf("its first %d bytes are read as %q", end, got)
		}
	}
}
