package lookupgen

import (
	"os/exec"
	"strings"
	"testing"
)

// A binary links only what its spec uses because these hold.
func TestLayers(t *testing.T) {
	for pattern, forbidden := range map[string][]string{
		"./runtime/...": {"lookupgen/gen", "lookupgen/e2e"},
		"./runtime/job": {"runtime/store", "runtime/format"},
		"./generated/orders": {
			"arrow", "parquet", "pebble", "pgx", "mysql", "rueidis", "franz-go", "prometheus", "avro", "aws",
			"iceberg-go", "runtime/dedupe",
		},
		"./generated/priced":  {"pgx", "mysql", "rueidis", "franz-go"},
		"./generated/landing": {"pebble"},
		"./generated/clicks":  {"arrow"},
		"./runtime/store/s3":  {"iceberg-go", "arrow"},
		"./cmd/lookupgen":     {"pebble", "rueidis", "franz-go", "aws-sdk", "iceberg-go"},
	} {
		listed, err := exec.Command("go", "list", "-deps", pattern).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range forbidden {
			if strings.Contains(string(listed), part) {
				t.Errorf("%s depends on %s", pattern, part)
			}
		}
	}
}
