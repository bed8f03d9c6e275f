package kafka

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/format"
)

// split is messages of one partition, and end the offset after them.
type split struct {
	reader   *reader
	messages *format.Messages
	end      int64
	decoded  flow.Split
}

func (s *split) Count() int64 { return int64(len(s.messages.All)) }

func (s *split) Read(b *flow.Batch, set column.Set, limit int64, emit func() error) error {
	if s.Count() == 0 {
		return nil
	}
	s.decoded = s.reader.decode(s.messages)
	return s.decoded.Read(b, set, limit, emit)
}

// advance notes that the messages of a split before an offset are done with.
func advance(of flow.Split, offset int64) {
	s := of.(*split)
	s.reader.consume(s.messages.Partition, offset)
}

func (s *split) Release() {
	advance(s, s.end)
	if s.decoded != nil {
		s.decoded.Release()
	}
}

func sent(of flow.Split, offset int64) (partition int32, millis int64) {
	messages := of.(*split).messages
	return messages.Partition, messages.At(offset).Millis
}

func keyOf(of flow.Split, offset int64) flow.Split {
	s := of.(*split)
	tombstone := *s.messages.At(offset)
	tombstone.Value = nil
	return s.reader.decode(&format.Messages{
		Topic: s.messages.Topic, Partition: s.messages.Partition, All: []format.Message{tombstone}, AreKeys: true,
	})
}
