package store

import (
	"testing"

	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
)

func TestEveryDescriptorHasItsCode(t *testing.T) {
	for _, descriptor := range connector.Stores {
		s := Of(&spec.Table{Store: spec.Text{Value: descriptor.Name}})
		if s.plan == nil {
			t.Errorf("store %s has no planner", descriptor.Name)
		}
		if looksUp := descriptor.Roles.Has(connector.Lookup); looksUp != (s.selectOffers != nil) {
			t.Errorf("store %s must select offers exactly if it has the role lookup", descriptor.Name)
		}
	}
	for _, format := range connector.Formats {
		if formatCodes[format].pkg == "" {
			t.Errorf("format %s has no runtime package", format.Name)
		}
	}
}
