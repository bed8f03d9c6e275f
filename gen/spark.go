package gen

import (
	"encoding/json"

	"github.com/lookupgen/lookupgen/gen/internal/plan"
	"github.com/lookupgen/lookupgen/gen/internal/spark"
	"github.com/lookupgen/lookupgen/templates"
)

// ForSpark returns the job as it runs in Spark's tasks, and the Python module that starts it there. The receiver must
// not be used afterwards.
func (j *Job) ForSpark() (_ *Job, module []byte, err error) {
	adapted := *j
	spark.Adapt(j.spec, j.mistakes)
	if j.mistakes.Len() == 0 {
		adapted.plan = plan.Plan(j.spec, j.plan.Functions, j.mistakes)
	}
	var manifest spark.Manifest
	if j.mistakes.Len() == 0 {
		manifest = spark.Describe(j.spec, adapted.plan, j.mistakes)
	}
	if j.mistakes.Len() > 0 {
		return nil, nil, Mistakes{j.mistakes}
	}
	encoded, err := json.Marshal(manifest)
	return &adapted, templates.SparkModule(encoded), err
}
