package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
)

// member is a client that is in the group and fetches nothing. The protocol is the eager one: every copy
// commits and gives up all of its partitions before any gets new ones, so each assignment has one generation.
type member struct {
	topic
	client  *kgo.Client
	warn    func(string, ...any)
	cluster string
	// disconnect ends whatever the client is waiting for.
	disconnect func()

	generations chan *generation
	refusals    chan error
	mutex       sync.Mutex
	// offered is the generation that the group has made, and held the one that the job works on.
	offered, held *generation
}

type generation struct {
	partitions []int32
	member     string
	number     int32
	revoked    context.Context
	revoke     func()
	// assignment is the last one that the job was given in this generation.
	assignment *group.Assignment
	// storage is where that assignment's positions are stored.
	storage group.Storage
	// inUse is held while the job works on it.
	inUse sync.Mutex
}

func (s *source) joinGroup(ctx context.Context, options flow.Options) (_ group.Membership, err error) {
	m := &member{
		topic: s.topic, warn: options.Warn, generations: make(chan *generation, 1), refusals: make(chan error, 1),
	}
	client, err := s.connect()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if err := s.withTimeout(ctx, func(ctx context.Context) error {
		d, err := s.describe(ctx, client, false)
		m.cluster = d.cluster
		return err
	}); err != nil {
		return nil, err
	}
	session := connector.SessionTimeout.In(s.table.Settings)
	connected, disconnect := context.WithCancel(context.Background())
	m.disconnect = disconnect
	m.client, err = s.connect(kgo.WithContext(connected), kgo.ConsumerGroup(connector.Group.In(s.table.Settings)),
		kgo.ConsumeTopics(s.name()), kgo.Balancers(kgo.RangeBalancer()),
		kgo.DisableAutoCommit(), kgo.SessionTimeout(session), kgo.HeartbeatInterval(min(session/5, time.Second)),
		kgo.MetadataMaxAge(10*time.Second),
		kgo.OnPartitionsAssigned(m.assigned), kgo.OnPartitionsRevoked(m.revoked), kgo.OnPartitionsLost(m.revoked),
		kgo.WithHooks(m))
	if err != nil {
		disconnect()
		return nil, err
	}
	m.client.PauseFetchTopics(s.name())
	return m, nil
}

func (m *member) assigned(_ context.Context, client *kgo.Client, partitions map[string][]int32) {
	a := &generation{partitions: slices.Sorted(slices.Values(partitions[m.name()]))}
	a.member, a.number = client.GroupMetadata()
	a.revoked, a.revoke = context.WithCancel(context.Background())
	m.mutex.Lock()
	defer m.mutex.Unlock()
	select {
	case <-m.generations:
	default:
	}
	m.offered = a
	m.generations <- a
}

// revoked keeps the group waiting until the job has committed.
func (m *member) revoked(context.Context, *kgo.Client, map[string][]int32) {
	m.mutex.Lock()
	a := m.offered
	m.mutex.Unlock()
	if a != nil {
		a.revoke()
		a.inUse.Lock()
		defer a.inUse.Unlock()
	}
}

// OnGroupManageError implements kgo.HookGroupManageError.
func (m *member) OnGroupManageError(err error) {
	select {
	case m.refusals <- classify(err):
	default:
	}
}

// release lets the group take back the generation that the job holds, if any, and returns it.
func (m *member) release() *generation {
	last := m.held
	if last != nil {
		m.held = nil
		last.inUse.Unlock()
	}
	return last
}

// extendRetention commits the held partitions' offsets once more if transactions wrote them, as those cannot ask for
// offsetRetention. It is called only as the generation ends, so that a request that arrives late cannot undo a newer
// commit. If it fails, the offsets stay as they are, for as long as the brokers' own retention says.
func (m *member) extendRetention() {
	if m.held == nil || m.held.storage != group.InTransaction {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	assignment := m.held.assignment
	// What the job knows of the positions is out of date if the outcome of its last transaction is unknown.
	positions, err := fetchPositions(ctx, m.client, assignment, assignment.Partitions)
	if err == nil {
		_ = commitOffsets(ctx, m.client, assignment, group.InTransaction, positions)
	}
}

func (m *member) Next(ctx context.Context) (*group.Assignment, error) {
	if m.held != nil && m.held.revoked.Err() != nil {
		m.extendRetention()
	}
	var failingSince time.Time
	for a := m.release(); ; {
		if a != nil {
			a.inUse.Lock()
			if a.revoked.Err() == nil {
				m.held = a
				return m.assignment(ctx, a)
			}
			a.inUse.Unlock()
		}
		select {
		case a = <-m.generations:
		case err := <-m.refusals:
			if failingSince.IsZero() {
				failingSince = time.Now()
			}
			if !errors.As(err, new(retry.Transient)) ||
				time.Since(failingSince) > setting.RetryFor.In(m.table.Settings) {
				return nil, fmt.Errorf("joining the group %s: %w", connector.Group.In(m.table.Settings), err)
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *member) assignment(ctx context.Context, a *generation) (*group.Assignment, error) {
	assignment := &group.Assignment{
		Group: connector.Group.In(m.table.Settings), Topic: m.name(), Table: m.table.Name, Partitions: a.partitions,
		Revoked: a.revoked,
		Cluster: m.cluster, Member: a.member, Generation: a.number,
	}
	a.assignment, a.storage = assignment, group.InGroup
	err := m.withRetries(ctx, m.warn, func(ctx context.Context) error {
		d, err := m.describe(ctx, m.client, false)
		assignment.TotalPartitions = len(d.leaders)
		return err
	})
	assignment.Spools = m.spools(assignment, m.warn)
	return assignment, err
}

// Resume fetches the offsets of all partitions if an assigned one has none, as they tell whether that partition is
// newer than the group.
func (m *member) Resume(ctx context.Context, storage group.Storage) (positions group.Positions, err error) {
	m.held.storage = storage
	if storage == group.InOutput {
		return nil, nil
	}
	assignment := m.held.assignment
	all := slices.Clone(assignment.Partitions)
	for number := range int32(assignment.TotalPartitions) {
		if !slices.Contains(assignment.Partitions, number) {
			all = append(all, number)
		}
	}
	err = m.withRetries(ctx, m.warn, func(ctx context.Context) (err error) {
		positions, err = fetchPositions(ctx, m.client, assignment, assignment.Partitions)
		if err == nil && len(positions) < len(assignment.Partitions) {
			positions, err = fetchPositions(ctx, m.client, assignment, all)
		}
		return err
	})
	return positions, err
}

func (m *member) Record(ctx context.Context, moved group.Positions) error {
	commit := func(ctx context.Context) error {
		return commitOffsets(ctx, m.client, m.held.assignment, m.held.storage, moved)
	}
	switch m.held.storage {
	case group.InGroup:
		return abortIfTransient(m.withTimeout(ctx, commit))
	case group.InOutput:
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = commit(ctx) // The group only needs to know for the tools that show its lag.
	}
	return nil
}

func (m *member) Close() {
	m.extendRetention()
	m.release()
	leaving, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = m.client.LeaveGroupContext(leaving) // If that fails, the member's session times out.
	m.disconnect()
	m.client.Close()
}
