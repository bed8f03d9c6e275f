package iceberg

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	catalogs "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"

	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/setting"
	"github.com/lookupgen/lookupgen/runtime/store/internal/endpoint"
)

// REST returns the catalog that is a server of Iceberg's REST protocol.
func REST() Catalog {
	return Catalog{setting.RESTCatalog, func(s *store) service { return &server{store: s} }}
}

type server struct {
	store  *store
	client *rest.Catalog // nil until it has answered
}

// refusals are the answers that asking again would not change.
var refusals = []error{
	catalogs.ErrNoSuchTable, catalogs.ErrNoSuchNamespace, catalogs.ErrTableAlreadyExists, catalogs.ErrNamespaceAlreadyExists, table.ErrCommitFailed,
}

func (s *server) ask(ctx context.Context, request func(context.Context) error) error {
	return endpoint.Timed(ctx, s.store.table, func(ctx context.Context) error {
		err := s.connect(ctx)
		if err == nil {
			err = request(ctx)
		}
		is := func(known error) bool { return errors.Is(err, known) }
		if err == nil || slices.ContainsFunc(refusals, is) {
			return err
		}
		message := "the catalog: " + err.Error()
		for _, secret := range []string{setting.Token.In(s.store.table.Settings), setting.Credential.In(s.store.table.Settings)} {
			if secret = secret[strings.LastIndex(secret, ":")+1:]; secret != "" {
				message = strings.ReplaceAll(message, secret, "***")
			}
		}
		if slices.ContainsFunc([]error{rest.ErrBadRequest, rest.ErrForbidden, rest.ErrUnauthorized, rest.ErrOAuthError}, is) {
			return errors.New(message)
		}
		return lookup.Transient{Err: errors.New(message)}
	})
}

func (s *server) connect(ctx context.Context) (err error) {
	if settings := s.store.table.Settings; s.client == nil {
		// The client keeps this context for the tokens that it fetches later.
		s.client, err = rest.NewCatalog(context.WithoutCancel(ctx), "lookupgen", setting.CatalogURL.In(settings).String(),
			rest.WithWarehouseLocation(setting.Warehouse.In(settings)), rest.WithOAuthToken(setting.Token.In(settings)), rest.WithCredential(setting.Credential.In(settings)),
			rest.WithCustomTransport(&http.Transport{Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: setting.Timeout.In(settings)}))
	}
	return err
}

func (s *server) LoadTable(ctx context.Context, name table.Identifier) (loaded *table.Table, err error) {
	err = s.ask(ctx, func(ctx context.Context) error {
		found, err := s.client.LoadTable(ctx, name)
		if err == nil {
			// Its files are reached as the job's settings say, and not the server's.
			loaded = table.New(name, found.Metadata(), found.MetadataLocation(), s.store.openIO, s)
		}
		return err
	})
	return loaded, err
}

func (s *server) CommitTable(ctx context.Context, name table.Identifier, requirements []table.Requirement, updates []table.Update) (metadata table.Metadata, location string, err error) {
	err = s.ask(ctx, func(ctx context.Context) (err error) {
		metadata, location, err = s.client.CommitTable(ctx, name, requirements, updates)
		return err
	})
	return metadata, location, err
}

func (s *server) create(ctx context.Context, name table.Identifier, columns *iceberg.Schema, spec *iceberg.PartitionSpec, order table.SortOrder) error {
	return s.ask(ctx, func(ctx context.Context) error {
		_ = s.client.CreateNamespace(ctx, name[:len(name)-1], nil) // it is usually there, and if it is not, that is said next
		_, err := s.client.CreateTable(ctx, name, columns, catalogs.WithPartitionSpec(spec), catalogs.WithSortOrder(order), catalogs.WithProperties(newProperties()))
		return err
	})
}
