package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/format"
	"github.com/lookupgen/lookupgen/runtime/internal/retry"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// registry implements format.Registry.
type registry struct {
	topic
	client *sr.Client
	warn   func(string, ...any)
}

// openRegistry returns nil if a format with these settings has none.
func (t topic) openRegistry(settings []*setting.Setting, warn func(string, ...any)) (format.Registry, error) {
	if !slices.Contains(settings, connector.Registry.Setting) {
		return nil, nil //nolint:nilnil // it needs none
	}
	u := *connector.Registry.In(t.table.Settings)
	secured, err := endpoint.TLS(&u, u.Scheme == "https")
	if err != nil {
		return nil, err
	}
	var options []sr.ClientOpt
	if password, _ := u.User.Password(); u.User != nil {
		options = append(options, sr.BasicAuth(u.User.Username(), password))
	}
	u.User = nil
	if secured != nil {
		options = append(options, sr.DialTLSConfig(secured))
	}
	client, err := sr.NewClient(append(options, sr.URLs(u.String()))...)
	return &registry{t, client, warn}, err
}

func (r *registry) ask(ctx context.Context, request func(context.Context) error) error {
	return retry.Do(ctx, r.table, r.warn, func(bool) error {
		return endpoint.Timed(ctx, r.table, func(ctx context.Context) error {
			const noSuchSchema = 40403
			var refusal *sr.ResponseError
			err := request(ctx)
			if errors.As(err, &refusal) && refusal.ErrorCode == noSuchSchema {
				return format.ErrNoSchema
			} else if err == nil {
				return nil
			}
			isTransient := refusal == nil || refusal.StatusCode >= http.StatusInternalServerError ||
				refusal.StatusCode == http.StatusTooManyRequests
			return endpoint.Failure(connector.Registry.In(r.table.Settings), fmt.Errorf("the schema registry: %w", err),
				isTransient)
		})
	})
}

func (r *registry) Schema(ctx context.Context, id int) (texts []string, err error) {
	err = r.ask(ctx, func(ctx context.Context) error {
		found, err := r.client.SchemaByID(ctx, id)
		if err == nil {
			texts, err = r.withReferences(ctx, nil, found, map[sr.SchemaReference]bool{})
		}
		return err
	})
	return texts, err
}

func (r *registry) withReferences(
	ctx context.Context, texts []string, s sr.Schema, seen map[sr.SchemaReference]bool,
) ([]string, error) {
	for _, reference := range s.References {
		if seen[reference] {
			continue
		}
		seen[reference] = true
		found, err := r.client.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err == nil {
			texts, err = r.withReferences(ctx, texts, found.Schema, seen)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(texts, s.Schema), nil
}

func (r *registry) Register(ctx context.Context, schema string) (id int, err error) {
	err = r.ask(ctx, func(ctx context.Context) (err error) {
		id, err = r.client.RegisterSchema(ctx, r.name()+"-value", sr.Schema{Schema: schema}, -1, -1)
		return err
	})
	return id, err
}
