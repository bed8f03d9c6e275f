package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/lookupgen/lookupgen/runtime/internal/group"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// fencingErrors are the refusals that say that a transaction, or a generation of a group, has been overtaken.
var fencingErrors = []error{
	kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress, kerr.FencedInstanceID, kerr.ProducerFenced,
	kerr.InvalidProducerEpoch,
	kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID, kerr.OperationNotAttempted,
	kerr.TransactionAbortable,
	kerr.ConcurrentTransactions, kerr.OutOfOrderSequenceNumber,
}

func isFenced(err error) bool {
	return slices.ContainsFunc(fencingErrors, func(known error) bool { return errors.Is(err, known) })
}

// permanent is an error of the job's own that no retry mends.
type permanent struct{ error }

// classify marks an error as transient, unless it is a refusal that will not pass.
func classify(err error) error {
	var refusal *kerr.Error
	if err == nil || errors.As(err, new(setting.Misuse)) || errors.As(err, new(permanent)) ||
		errors.As(err, &refusal) && !refusal.Retriable && !isFenced(err) {
		return err
	}
	return retry.Transient{Err: err}
}

// withTimeout runs a request within the table's timeout.
func (t topic) withTimeout(ctx context.Context, request func(context.Context) error) error {
	return endpoint.Timed(ctx, t.table, func(ctx context.Context) error { return classify(request(ctx)) })
}

// withRetries runs a request within the timeout, and repeats it while its error is transient.
func (t topic) withRetries(ctx context.Context, warn func(string, ...any), request func(context.Context) error) error {
	return retry.Do(ctx, t.table, warn, func(bool) error { return t.withTimeout(ctx, request) })
}

// abortIfTransient makes a transient error the end of an assignment, and not of the job.
func abortIfTransient(err error) error {
	if errors.As(err, new(retry.Transient)) {
		return group.Aborted{Err: err}
	}
	return err
}
