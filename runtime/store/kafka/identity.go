package kafka

import (
	"encoding/base64"
	"fmt"
)

// topicID tells a topic from another of the same name. It is zero if the brokers give none, as before Kafka 2.8.
type topicID [16]byte

// String spells the id as Kafka's tools do. It is empty for the zero id.
func (id topicID) String() string {
	if id == (topicID{}) {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// checkID refuses a topic whose id has changed. An id that is empty proves nothing.
func (t topic) checkID(before, now string) error {
	if before == "" || now == "" || before == now {
		return nil
	}
	return t.madeAgain(fmt.Sprintf("its id was %s and is now %s", before, now))
}

func (t topic) madeAgain(evidence string) error {
	return gone{fmt.Errorf("the topic %s was deleted and made again (%s), so the job's offsets do not apply to it; "+
		"to read the new topic, start again with a new group or checkpoint", t.name(), evidence)}
}

// checkStored refuses a stored offset of a partition if it belongs to another topic of the same name.
// Without ids to compare, a partition that is gone still shows that, as a topic never loses one.
func (r *reader) checkStored(storedID string, partition int32) error {
	if storedID != "" && r.id.String() != "" {
		return r.checkID(storedID, r.id.String())
	}
	if _, exists := r.earliest[partition]; !exists {
		return r.madeAgain(fmt.Sprintf("it no longer has partition %d", partition))
	}
	return nil
}
