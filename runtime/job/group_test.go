package job

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
)

// silentTopic is a source without rows whose group fails to record its first commit, which the output has made. It is
// its own membership.
type silentTopic struct {
	flow.Source
	readers []*slowReader
	records int
}

func (s *silentTopic) Caps() flow.SourceCaps {
	join := func(context.Context, flow.Options) (group.Membership, error) { return s, nil }
	return flow.SourceCaps{Pace: flow.Endless, JoinGroup: join}
}

func (s *silentTopic) Open(_ context.Context, options flow.Options) (flow.Reader, error) {
	s.readers = append(s.readers, &slowReader{start: options.Committed[0].Offset})
	return s.readers[len(s.readers)-1], nil
}

func (*silentTopic) Next(context.Context) (*group.Assignment, error) {
	return &group.Assignment{Group: "g", Topic: "t", Partitions: []int32{0}, Revoked: context.Background()}, nil
}

func (*silentTopic) Resume(context.Context, group.Storage) (group.Positions, error) { return nil, nil }

func (s *silentTopic) Record(context.Context, group.Positions) error {
	s.records++
	if s.records == 1 {
		return group.Aborted{Err: errors.New("the generation has passed")}
	}
	return nil
}

func (*silentTopic) Close() {}

// slowReader is at the offset 7, and takes a second to notice that it was cancelled.
type slowReader struct {
	start  int64
	closes atomic.Int64
}

func (*slowReader) Caps() flow.ReaderCaps {
	return flow.ReaderCaps{Positions: func() group.Positions { return group.Positions{0: {Offset: 7}} }}
}

func (*slowReader) Next(ctx context.Context) (flow.Split, error) {
	<-ctx.Done()
	time.Sleep(time.Second)
	return nil, ctx.Err()
}

func (*slowReader) Progress() (done, total int64) { return 0, 0 }

func (r *slowReader) Close() error {
	r.closes.Add(1)
	return nil
}

func TestASessionThatFailsIsFollowedByOneFromTheLastCommit(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		job := copying()
		topic := &silentTopic{Source: job.Stream}
		job.Stream = topic
		job.Stream.Table().Settings = setting.Values{"path": {"unused.csv"}}
		job.Warn = func(string) {}
		stop, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := job.Run(stop, []string{"--out.path", folder + "/", "--commit-interval", "5s"}); err != nil {
			t.Fatal(err)
		}
		var starts, closes []int64
		for _, reader := range topic.readers {
			starts = append(starts, reader.start)
			closes = append(closes, reader.closes.Load())
		}
		if !slices.Equal(starts, []int64{0, 7}) || !slices.Equal(closes, []int64{1, 1}) {
			t.Errorf("the readers started at %v, and were closed %v times", starts, closes)
		}
	})
}
