package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// outrun are the refusals that say that a transaction, or a generation of a group, has been overtaken.
var outrun = []error{
	kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress, kerr.FencedInstanceID, kerr.ProducerFenced,
	kerr.InvalidProducerEpoch,
	kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID, kerr.OperationNotAttempted,
	kerr.TransactionAbortable,
	kerr.ConcurrentTransactions, kerr.OutOfOrderSequenceNumber,
}

func isOutrun(err error) bool {
	return slices.ContainsFunc(outrun, func(known error) bool { return errors.Is(err, known) })
}

// permanent is an error of the job's own that no retry mends.
type permanent struct{ error }

// failure marks an error as transient, unless it is a refusal that will not pass.
func failure(err error) error {
	var refusal *kerr.Error
	if err == nil || errors.As(err, new(setting.Misuse)) || errors.As(err, new(permanent)) ||
		errors.As(err, &refusal) && !refusal.Retriable && !isOutrun(err) {
		return err
	}
	return lookup.Transient{Err: err}
}

// timed runs a request within the table's timeout.
func (t topic) timed(ctx context.Context, request func(context.Context) error) error {
	return endpoint.Timed(ctx, t.table, func(ctx context.Context) error { return failure(request(ctx)) })
}

// patiently is timed, again and again while that may help.
func (t topic) patiently(ctx context.Context, warn func(string, ...any), request func(context.Context) error) error {
	return retry.Do(ctx, t.table, warn, func(bool) error { return t.timed(ctx, request) })
}

// lost makes a transient error the end of a share, and not of the job.
func lost(err error) error {
	if errors.As(err, new(lookup.Transient)) {
		return flow.Lost{Err: err}
	}
	return err
}
