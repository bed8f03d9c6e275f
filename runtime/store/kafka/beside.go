package kafka

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/internal/group"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

var illegalInTopic = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// beside returns a topic that a group keeps in its stream's cluster. A name that is changed or ambiguous gets a digest,
// so that two groups never share a topic.
func (t topic) beside(assignment *group.Assignment, suffix string) topic {
	const longest = 200
	plain := assignment.Group + "." + assignment.Topic
	name := illegalInTopic.ReplaceAllString(plain, "_")
	if name != plain || len(name) > longest || strings.Contains(assignment.Group, ".") {
		digest := sha256.Sum256([]byte(plain))
		name = fmt.Sprintf("%.*s-%x", longest, name, digest[:6])
	}
	settings := maps.Clone(t.table.Settings)
	settings[connector.Topic.Name] = []string{name + suffix}
	return topic{&schema.Table{Name: t.table.Name, Settings: settings}}
}

// ensure makes a topic whose messages stay until they are deleted, or adds to its partitions. It asks only for what is
// missing, as the job may lack the right to ask.
func (t topic) ensure(ctx context.Context, client *kgo.Client, partitions int) error {
	admin := kadm.NewClient(client)
	found, err := t.describe(ctx, client, false)
	switch {
	case errors.Is(err, errNoTopic):
		const usualReplicas = -1
		configs := map[string]*string{
			"cleanup.policy": new("delete"), "retention.ms": new("-1"), "retention.bytes": new("-1"),
		}
		_, err = admin.CreateTopic(ctx, int32(partitions), usualReplicas, configs, t.name())
	case err == nil && len(found.leaders) < partitions:
		var answers kadm.CreatePartitionsResponses
		answers, err = admin.UpdatePartitions(ctx, partitions, t.name())
		err = cmp.Or(err, answers.Error())
	}
	if errors.Is(err, kerr.TopicAlreadyExists) || errors.Is(err, kerr.InvalidPartitions) { // another copy was first
		return nil
	}
	return err
}
