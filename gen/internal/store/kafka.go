package store

import (
	"cmp"
	"fmt"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

func planKafka(r *request) Plan {
	format := r.messageFormat()
	if format == nil || !r.checkWritable(format, connector.MessageFormat.Setting) {
		return Plan{}
	}
	article := "a"
	if format == connector.Avro {
		article = "an"
	}
	owner := fmt.Sprintf("%s %s topic that is %s", article, format.Name, r.direction())
	plan := Plan{Settings: r.settings(r.accepted(format), owner)}
	plan.Store = r.call(r.formatCall(format))
	plan.About = format.Name + " topic " + r.given(connector.Topic.Setting).Value
	r.checkKafkaLogin()
	r.checkFormat(format)
	if r.role == connector.Sink {
		r.checkWrittenMessages()
		return plan
	}
	plan.IsTopic = true
	plan.HasTombstones = !format.IsChangeLog && len(r.from.Key) > 0
	plan.IsChangeLog = format.IsChangeLog || plan.HasTombstones
	plan.MayLackFields = format.RecordsNameFields
	for _, c := range r.from.Columns {
		if c.Meta == schema.FileName || c.Meta == schema.LineNumber {
			r.mistakes.Add(c.Options["meta"].Pos, "only a file has this; a message has a partition and an offset")
		}
	}
	return plan
}

// messageFormat returns the topic's format, or nil after a mistake.
func (r *request) messageFormat() *connector.Format {
	name, valid := r.choice(connector.MessageFormat.Setting)
	if !valid {
		return nil
	}
	return connector.FormatNamed(cmp.Or(name, connector.JSON.Name))
}

func (r *request) checkKafkaLogin() {
	r.checkFromEnvironment(connector.SASLPassword.Setting)
	if key := r.given(connector.TLSKey.Setting); key.Given() && !r.given(connector.TLSCertificate.Setting).Given() {
		r.mistakes.Warn(key.Pos, "tls.key is of no use without its certificate; set tls.cert, or pass --%s.tls.cert",
			r.name())
	}
}

// checkWrittenMessages refuses meta columns that a message cannot take, or already has.
func (r *request) checkWrittenMessages() {
	seen := map[schema.Meta]bool{schema.MessageKey: len(r.from.Key) > 0}
	for _, c := range r.from.Columns {
		switch at := c.Options["meta"].Pos; {
		case c.Meta == schema.Data || c.Meta == schema.Rest:
		case c.Meta != schema.MessageKey && c.Meta != schema.MessageHeaders && c.Meta != schema.MessageTimestamp:
			r.mistakes.Add(at, "a message that is written takes only key, headers and timestamp from meta columns")
		case seen[c.Meta]:
			r.mistakes.Add(at, "a message has one %s, and %q gives it another", c.Meta, r.name())
		}
		seen[c.Meta] = true
	}
}
