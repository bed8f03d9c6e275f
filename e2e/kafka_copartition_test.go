package e2e

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestAMisplacedKeyIsFoundBehindManyVersions(t *testing.T) {
	t.Parallel()
	c := kafka(t)
	c.create(2, "orders", "rates", "out")
	var versions []*kgo.Record
	for range 30_000 {
		versions = append(versions, message("", `{"currency":2,"rate":1,"since":0}`))
	}
	c.sendTo("rates", 1, append(versions, rate(7, 0))...)
	c.sendTo("rates", 0, message("", `{"currency":3,"rate":1,"since":90000}`))
	copies := []*service{c.start("groups/copartitioned"), c.start("groups/copartitioned")}
	for _, each := range copies {
		each.await("assigned_partitions", 1)
	}
	c.sendTo("orders", 0, order(1, 1000), order(2, 50_000))
	eventually(t, "a copy ends", func() bool { return slices.ContainsFunc(copies, (*service).hasEnded) })
	copies[slices.IndexFunc(copies, (*service).hasEnded)].expect(1, "versions in another partition")
}
