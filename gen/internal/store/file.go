package store

import (
	"fmt"
	"strings"

	"github.com/lookupgen/lookupgen/gen/internal/ir"
	"github.com/lookupgen/lookupgen/gen/internal/spec"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
)

// planFile plans files on this machine or in a bucket.
func planFile(r *request) Plan {
	format := r.fileFormat()
	if format == nil || !r.checkWritable(format, connector.FileFormat.Setting) {
		return Plan{}
	}
	r.checkFormat(format)
	switch r.role {
	case connector.Sink:
		return r.fileSink(format)
	case connector.Target:
		return r.fileTarget(format)
	}
	return r.fileSource(format)
}

// path is the table's path, which has the same name on this machine and in a bucket.
func (r *request) path() spec.Text { return r.given(connector.Path.Setting) }

// endsInVariable reports whether only the job can know if a path is a file's or a folder's.
func endsInVariable(path spec.Text) bool { return strings.HasSuffix(path.Value, "}") }

// fileFormat returns the table's format, or nil after a mistake.
func (r *request) fileFormat() *connector.Format {
	name, valid := r.choice(connector.FileFormat.Setting)
	if name != "" || !valid {
		return connector.FormatNamed(name)
	}
	// A default in the path counts: ${ORDERS:-orders.csv} is CSV.
	usual, _ := setting.Expand(r.path().Value, func(string) (string, bool) { return "", true })
	name, _ = connector.Extensions(usual)
	switch {
	case name != "":
	case r.path().Given():
		r.mistakes.Add(r.path().Pos, "the name %q does not tell its format; set format to one of %s", r.path().Value,
			strings.Join(connector.FileFormat.Choices, ", "))
	default: // This reports that the path is missing or misspelt.
		r.settings(append(connector.AllSettings(r.store.Name), setting.Refresh.Setting), "a file")
	}
	return connector.FormatNamed(name)
}

// filePlan returns what is the same in every role.
func (r *request) filePlan(format *connector.Format, accepted []*setting.Setting) Plan {
	plan := Plan{Settings: r.settings(accepted, fmt.Sprintf("a %s file that is %s", format.Name, r.direction()))}
	kind := "file"
	if connector.IsDataset(r.path().Value) {
		kind = "dataset"
	}
	plan.About = fmt.Sprintf("%s %s %s", format.Name, kind, r.path().Value)
	if format.IsColumnar {
		plan.PassesAs = format.Name
	}
	return plan
}

// readFiles returns what is the same for files that are scanned and files that are updated.
func (r *request) readFiles(format *connector.Format, accepted []*setting.Setting) Plan {
	plan := r.filePlan(format, accepted)
	plan.Store = r.call(r.formatCall(format), ir.Conditions{})
	plan.Skips = true
	plan.IsColumnar = format.HasStatistics
	plan.IsChangeLog = format.IsChangeLog
	plan.MayLackFields = format.RecordsNameFields
	plan.MayLackParts = format.IsColumnar
	plan.Follows = r.follows()
	if plan.Follows {
		plan.About += ", followed"
	}
	for _, c := range r.from.Columns {
		if c.Meta.OfMessage() {
			r.mistakes.Add(c.Options["meta"].Pos, "only a message in kafka has this")
		}
	}
	return plan
}

// follows reports whether the files are followed, and checks the settings that go with that.
func (r *request) follows() bool {
	follow, _ := r.choice(connector.Follow.Setting)
	follows := follow == "true"
	if whole := r.given(connector.ArrivesWhole.Setting); whole.Given() && !follows {
		r.mistakes.Add(whole.Pos, "arrives_whole has no effect without follow: true")
	}
	if follows && r.path().Value == "-" {
		r.mistakes.Warn(r.given(connector.Follow.Setting).Pos,
			"follow has no effect on standard input, which is read until it ends")
	}
	return follows
}

func (r *request) fileSource(format *connector.Format) Plan {
	accepted := r.accepted(format)
	if format.IsChangeLog && r.given(connector.Follow.Setting).Value == "true" {
		accepted = append(accepted, setting.RetryFor.Setting)
	}
	plan := r.readFiles(format, accepted)
	if format == connector.Arrow {
		plan.Loads = "a column that is stored as it is declared is copied, buffer by buffer; " +
			"any other is converted, value by value"
	}
	return plan
}

func (r *request) fileTarget(format *connector.Format) Plan {
	canUpdate := format.InFiles.Has(connector.Target)
	accepted := r.accepted(format)
	if !canUpdate { // The refusal below is enough; the format's own settings are not mistakes too.
		accepted = r.store.Settings(connector.Source, format)
	}
	// A join may scan the files that are updated.
	plan := r.readFiles(format, append(accepted, setting.Refresh.Setting))
	plan.Update = ir.UpdateStorage{Patches: format.TakesPatches, WholeRows: !format.TakesPatches}
	path := r.path()
	leavesPending := format.TakesPatches && r.update.Mode != "copy_on_write"
	switch {
	case plan.IsChangeLog || plan.Follows || path.Value == "-":
		r.refuse("%s is only read, so it cannot be updated", plan.About)
	case !canUpdate:
		r.refuse("%s files cannot be updated; write the rows again with into",
			strings.ToUpper(format.Name[:1])+format.Name[1:])
	case leavesPending && !endsInVariable(path):
		if err := connector.CheckPendingChanges(r.update.Mode, connector.IsDataset(path.Value)); err != nil {
			r.mistakes.Add(path.Pos, "%v", err)
		}
	}
	return plan
}

func (r *request) fileSink(format *connector.Format) Plan {
	plan := r.filePlan(format, r.accepted(format))
	plan.Store = r.call(r.formatCall(format))
	if r.upsertsFiles() {
		plan.Store = r.upsertedDataset(format)
	}
	plan.IsColumnar = format.IsColumnar
	if path := r.path(); path.Given() && !endsInVariable(path) {
		r.checkFileOutput(format, path.Value)
	}
	return plan
}

// checkFileOutput makes the checks that the job makes again once its flags and environment are known.
func (r *request) checkFileOutput(format *connector.Format, path string) {
	if size := r.given(connector.MaxFileBytes.Setting); size.Given() && !connector.IsDataset(path) {
		r.mistakes.Warn(size.Pos, "max_file_bytes has no effect on one file; it is for a dataset, whose path ends in /")
	}
	mode := r.given(connector.Write.Setting).Value
	compression := r.given(connector.Compression.Setting).Value
	fault, err := connector.CheckFileOutput(path, format, mode, compression, len(r.from.PartitionBy) > 0)
	if err != nil && !strings.Contains(compression, "$") {
		r.mistakes.Add(r.given(fault).Pos, "%v", err)
	}
}
