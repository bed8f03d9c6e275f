// Package metrics serves a job's metrics to Prometheus, with its health and its readiness.
package metrics

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lookupgen/lookupgen/runtime/flow"
)

// help describes every metric. Those whose names end in _total are counters.
var help = map[string]string{
	"rows_read_total": "Rows read from the stream.", "rows_written_total": "Rows committed.",
	"rows_filtered_total": "Rows that a where, a join or a dedupe dropped.", "rows_rejected_total": "Rows set aside.",
	"rows_too_old_total":        "Rows that reached a dedupe already older than its within.",
	"output_rows_written_total": "Rows committed to one of the outputs.",
	"commits_total":             "Commits.", "commit_seconds_total": "Time spent committing.",
	"last_commit_timestamp_seconds": "When the last commit ended.",
	"join_hits_total":               "Rows with a match.", "join_misses_total": "Rows without one.",
	"join_null_keys_total": "Rows whose key was NULL.",
	"requests_total":       "Requests to the join's store.", "request_keys_total": "Keys in those.",
	"request_retries_total": "Requests that were made again.",
	"request_seconds_total": "Time that those took.", "cache_hits_total": "Keys that the cache answered.",
	"cache_rows": "Rows in the cache.",
	"table_rows": "Rows of a scanned table.", "table_loaded_timestamp_seconds": "When it was last loaded.",
	"assignments_total":           "Times that the job has started on a share of the partitions.",
	"assigned_partitions":         "Partitions that this copy holds.",
	"lag_messages":                "Offsets between what is consumed and the partition's end.",
	flow.SourceUp:                 "0 while a topic cannot be reached, or a followed table is not up to date.",
	"retries_total":               "Attempts to reach the table's store that followed a failure.",
	"table_lag_seconds":           "The most by which a followed table is behind its source.",
	"table_bad_keys":              "Keys whose latest change is bad.",
	"table_bad_changes_total":     "Bad changes that have marked a key or were skipped.",
	"rows_parked":                 "Rows that wait to be looked up again.",
	"watermark_timestamp_seconds": "The watermark of a partition of an input.", "input_idle": "1 while it is idle.",
	"join_watermark_timestamp_seconds": "The watermark that rows wait for.",
	"late_versions_total":              "Versions that came behind it.",
	"state_rows_waiting":               "Rows that wait.", "state_versions": "Versions that are kept.",
	"state_memory_bytes": "Memory that both take, less what is spilled.",
}

// Serve implements job.MetricsServer.
func Serve(address string, measure func(flow.Report), ready func() error) (io.Closer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(measure), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", answer(func() error { return nil }))
	routes.HandleFunc("GET /readyz", answer(ready))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return server, nil
}

func answer(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			_, _ = io.WriteString(w, "ok\n")
		}
	}
}

type collector func(flow.Report)

// Describe describes nothing, which leaves the labels free to change with the partitions.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect takes the first of what two joins to one table report of it.
func (measure collector) Collect(to chan<- prometheus.Metric) {
	seen := map[string]bool{}
	measure(func(metric string, value float64, labels ...string) {
		named, kind, id := prometheus.Labels{}, prometheus.GaugeValue, fmt.Sprintf("%s %q", metric, labels)
		for i := 0; i < len(labels); i += 2 {
			named[labels[i]] = labels[i+1]
		}
		if strings.HasSuffix(metric, "_total") {
			kind = prometheus.CounterValue
		}
		if sample, err := prometheus.NewConstMetric(prometheus.NewDesc("lookupgen_"+metric, help[metric], nil, named),
			kind, value); err == nil && !seen[id] {
			to <- sample
		}
		seen[id] = true
	})
}
