package s3_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lookupgen/lookupgen/runtime/format/ipc"
	"github.com/lookupgen/lookupgen/runtime/format/parquet"

	"github.com/lookupgen/lookupgen/e2e/servers"
	"github.com/lookupgen/lookupgen/internal/connector"
	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/flow"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/storetest"
	"github.com/lookupgen/lookupgen/runtime/store/s3"
	"github.com/lookupgen/lookupgen/runtime/update"
)

func TestConformance(t *testing.T) {
	servers.UseStaticCredentials(t)
	server := servers.ForTest(t, "s3")
	client := sdk.New(sdk.Options{
		Region: "us-east-1", BaseEndpoint: &server.URL, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(servers.User, servers.Password, ""),
	})
	if _, err := client.CreateBucket(t.Context(), &sdk.CreateBucketInput{Bucket: new("lake")}); err != nil {
		t.Fatal(err)
	}
	storetest.Run(t, storetest.Store{
		Descriptor: connector.S3,
		NewTable: func(*testing.T) setting.Values {
			return setting.Values{"endpoint": {server.URL}, "path": {"s3://lake/" + storetest.NewName() + "/"}}
		},
		Source: func(table *schema.Table) flow.Source { return s3.Source(table, parquet.Input(nil)) },
		Sink:   func(table *schema.Table) flow.Sink { return s3.Sink(table, parquet.Output(nil)) },
		Target: func(table *schema.Table) update.Target { return s3.Target(table, parquet.Input(ipc.Schemas{})) },
	})
}
