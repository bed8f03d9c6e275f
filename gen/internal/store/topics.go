package store

import (
	"slices"

	"github.com/lookupgen/lookupgen/gen/internal/diag"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// CheckTopics reports the settings of topics that have no effect in the role that the spec gives them.
// A setting that a flag could still give an effect is only a warning.
func CheckTopics(s *spec.Spec, mistakes *diag.List) {
	for _, table := range s.Tables {
		if Of(table).Store != connector.Kafka {
			continue
		}
		isLoaded := slices.ContainsFunc(s.Joins, func(j *spec.Join) bool {
			return j.Table.Value == table.Name.Value && !waitsFor(j, table)
		})
		isStreamed := isReadAsStream(s, table)
		if table.Name.Value == s.From.Value {
			checkStreamTopic(table, mistakes)
		} else if isLoaded || isStreamed {
			checkJoinedTopic(table, mistakes)
		}
		if isLoaded {
			checkLoadedStart(table, mistakes)
		}
		if isLoaded && !isStreamed {
			checkLoadedStop(s, table, mistakes)
		}
	}
}

// waitsFor reports whether a join reads its table as a stream of versions, and does not load it.
func waitsFor(join *spec.Join, table *spec.Table) bool {
	return join.AsOf.Given() &&
		slices.ContainsFunc(table.Timing, func(s spec.Setting) bool { return s.Name.Value == setting.Lateness.Name })
}

func isReadAsStream(s *spec.Spec, table *spec.Table) bool {
	return table.Name.Value == s.From.Value ||
		slices.ContainsFunc(s.Joins, func(j *spec.Join) bool {
			return j.Table.Value == table.Name.Value && waitsFor(j, table)
		})
}

// mayBeEndless reports whether the settings of a table that is read as a stream may keep the job running.
func mayBeEndless(table *spec.Table) bool {
	if Of(table).Store == connector.Kafka {
		return given(table, connector.Stop.Setting).Value != "end"
	}
	return given(table, connector.Follow.Setting).Value == "true"
}

func checkStreamTopic(table *spec.Table, mistakes *diag.List) {
	if session := given(table, connector.SessionTimeout.Setting); session.Given() &&
		given(table, connector.Group.Setting).Value == "" {
		mistakes.Warn(session.Pos, "session_timeout has no effect without a group; set group, or pass --%s.group",
			table.Name.Value)
	}
}

func checkJoinedTopic(table *spec.Table, mistakes *diag.List) {
	for _, s := range []*setting.Setting{connector.Group.Setting, connector.SessionTimeout.Setting} {
		if text := given(table, s); text.Given() {
			mistakes.Add(text.Pos, "%s is for the stream; %q is joined, so it is read outside any group", s.Name,
				table.Name.Value)
		}
	}
}

func checkLoadedStart(table *spec.Table, mistakes *diag.List) {
	start := given(table, connector.Start.Setting)
	if err := connector.CheckLoadedStart(table.Name.Value, start.Value == "latest"); err != nil {
		mistakes.Add(start.Pos, "%v", err)
	}
}

func checkLoadedStop(s *spec.Spec, table *spec.Table, mistakes *diag.List) {
	stop := given(table, connector.Stop.Setting)
	isService := slices.ContainsFunc(s.Tables, func(t *spec.Table) bool {
		return isReadAsStream(s, t) && (mayBeEndless(t) || given(t, connector.Path.Setting).Value == "-")
	})
	switch {
	case stop.Value == "end" && given(table, setting.Refresh.Setting).Given():
		mistakes.Add(stop.Pos, "refresh has the job follow %q past the end that the job first saw, "+
			"so stop: end has no effect; leave one of them out",
			table.Name.Value)
	case stop.Given() && !isService:
		mistakes.Warn(stop.Pos,
			"stop has no effect here: in a job that ends, %q is loaded up to its end whatever stop says",
			table.Name.Value)
	}
}
