package flow

// Report takes the present value of a metric. labels are names and values in turn.
type Report func(metric string, value float64, labels ...string)

// Measured is a part of a job that has metrics of its own.
type Measured interface {
	// Measure may be called at any time after Open.
	Measure(report Report)
}

// SourceUp is the metric that is 0 while a source cannot be reached.
const SourceUp = "source_up"
