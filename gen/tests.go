package gen

import (
	"context"

	"github.com/lookupgen/lookupgen/gen/internal/plan"
	"github.com/lookupgen/lookupgen/gen/internal/spectest"
)

// Test is an entry of a spec's tests.
type Test struct {
	Name string
	Line int
	// Run takes the binary of the job that Tests returned. Its error says how the test failed.
	Run func(ctx context.Context, binary string) error
}

// Tests returns the job with files in place of its stores, and the tests that run it.
func (j *Job) Tests() (detached *Job, tests []Test, err error) {
	spectest.Detach(j.spec)
	planned := plan.Plan(j.spec, j.plan.Functions, j.mistakes)
	if j.mistakes.Len() > 0 {
		return nil, nil, Mistakes{j.mistakes}
	}
	for _, test := range j.spec.Tests {
		tests = append(tests, Test{test.Name.Value, test.Name.Pos.Line, func(ctx context.Context, binary string) error {
			return spectest.Run(ctx, j.spec, planned, test, binary)
		}})
	}
	return &Job{planned, nil, j.spec, j.mistakes}, tests, nil
}
