package connector

import (
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// IsOperational reports whether a setting says only how a table is reached, how fast or when, and not which rows it
// has. A format counts as such, as it shows in the code, and so do the settings of a watermark.
func IsOperational(name string) bool {
	if group, _, isDotted := strings.Cut(name, "."); isDotted {
		return slices.Contains([]string{"cache", "layout", "sasl", "time", "tls"}, group)
	}
	return name == "tls" || slices.Contains([]string{
		setting.Refresh.Name, setting.MaxKeys.Name, setting.Connections.Name, setting.Timeout.Name,
		setting.RetryFor.Name, FileFormat.Name, Follow.Name, ArrivesWhole.Name, Group.Name, Stop.Name,
		SessionTimeout.Name, TransactionTimeout.Name, Token.Name, Credential.Name, TokenURL.Name, Scope.Name,
		KeepSnapshots.Name, KeepFilesFor.Name, OneRun.Name, Verbatim.Name, Publication.Name,
		setting.CoPartitioned.Name,
	}, name)
}
