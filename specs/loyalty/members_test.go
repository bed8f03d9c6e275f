package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lookupgen/lookupgen/generated/loyalty"
)

func TestACustomStoreIsBatchedCachedAndRetried(t *testing.T) {
	var requests atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		serve(w, r)
	}))
	defer service.Close()
	out := filepath.Join(t.TempDir(), "out.csv")
	var warnings []string
	stats, err := loyalty.Run(t.Context(), loyalty.Options{
		Args:    []string{"--orders.path", "../orders/orders.csv", "--ranked.path", out, "--batch-rows", "4"},
		Members: members{service.URL}, Warn: func(message string) { warnings = append(warnings, message) },
	})
	written, _ := os.ReadFile(out)
	const want = "id,customer,tier,card\n1001,1,gold,************1234\n1002,,none,\n1003,,none,\n1004,3,silver,\n" +
		"1005,1,gold,************1234\n1006,,none,\n"
	if err != nil || string(written) != want || len(warnings) != 1 {
		t.Fatalf("wrote %s with the warnings %q: %v", written, warnings, err)
	}
	if c := stats.Joins["members"]; c.Requests != 2 || c.KeysSent != 4 || c.CacheHits != 1 || c.Retries != 2 {
		t.Errorf("the counts are %+v", c)
	}
}

type readerFunc func(context.Context, func(int, loyalty.MembersRow))

func (f readerFunc) Lookup(ctx context.Context, _ []loyalty.MembersKey, found func(int, loyalty.MembersRow)) error {
	f(ctx, found)
	return nil
}

func TestAReaderThatGoesWrongIsNoMiss(t *testing.T) {
	for want, reader := range map[string]loyalty.MembersReader{
		"have no reader": nil,
		"key at 1, of 1": readerFunc(func(_ context.Context, found func(int, loyalty.MembersRow)) {
			found(1, loyalty.MembersRow{})
		}),
		"not UTF-8": readerFunc(func(_ context.Context, found func(int, loyalty.MembersRow)) {
			found(0, loyalty.MembersRow{Tier: "\xff"})
		}),
		"panicked: oh": readerFunc(func(context.Context, func(int, loyalty.MembersRow)) { panic("oh") }),
		"timeout":      readerFunc(func(ctx context.Context, _ func(int, loyalty.MembersRow)) { <-ctx.Done() }),
	} {
		args := []string{"--members.timeout", "200ms", "--members.retry_for", "0s"}
		joiner, err := loyalty.NewJoiner(t.Context(), loyalty.Options{Args: args, Members: reader})
		if err == nil {
			_, _, err = joiner.Join(t.Context(), []loyalty.Input{{ID: 1, Customer: new(int32(1))}})
			_ = joiner.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}
