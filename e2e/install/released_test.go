package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// Each folder of testdata/released is frozen: the examples of a release, programs that use its library, and what they
// printed. A folder changes only together with an upgrade step in CHANGELOG.md.
func TestWhatFollowedAReleasesManualKeepsWorking(t *testing.T) {
	releases, err := filepath.Glob("testdata/released/*")
	if err != nil || releases == nil {
		t.Fatalf("there are no releases: %v", err)
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			dir := t.TempDir()
			shop := filepath.Join(dir, "shop")
			run(t, ".", fmt.Sprintf("cp -R %q %q; cp -R %q %q/lookupgen", release, shop,
				filepath.Join(home, "lookupgen", "module"), dir))
			run(t, shop, "source build.sh; lookupgen test specs/*/*.yaml programs/priced/priced.yaml")
			printsTheSame(t, shop, "files")
			t.Run("stale code says to run go generate", func(t *testing.T) {
				got := run(t, shop, "! go vet ./stale 2>&1")
				if !strings.Contains(got, "RunGoGenerate") {
					t.Errorf("it printed %s", got)
				}
			})
			t.Run("with servers", func(t *testing.T) {
				startServers(t)
				printsTheSame(t, shop, "servers")
			})
		})
	}
}

// printsTheSame runs NAME.sh, and compares what it prints with NAME.txt.
func printsTheSame(t *testing.T, dir, name string) {
	t.Helper()
	want, err := os.ReadFile(filepath.Join(dir, name+".txt"))
	must(t, err)
	got := run(t, dir, "source "+name+".sh")
	if changes := diff.Diff("released", want, "now", []byte(got)); len(changes) > 0 {
		t.Errorf("%s.sh prints something else:\n%s", name, changes)
	}
}

// startServers starts a bucket and a broker with the examples' topics, and names them in the environment.
func startServers(t *testing.T) {
	t.Helper()
	if !servers.Installed() {
		t.Skip("this test needs servers, which make test provides")
	}
	objects, broker := start(t, "s3"), start(t, "kafka")
	kcat, err := servers.Find("kcat")
	must(t, err)
	for name, value := range map[string]string{
		"BUCKET": "shop", "BROKERS": broker.URL, "PATH": filepath.Dir(kcat) + ":" + os.Getenv("PATH"),
		"AWS_ACCESS_KEY_ID": servers.User, "AWS_SECRET_ACCESS_KEY": servers.Password, "AWS_SESSION_TOKEN": "",
		"AWS_PROFILE":               "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"S3": objects.URL,
	} {
		t.Setenv(name, value)
	}

	keys := credentials.NewStaticCredentialsProvider(servers.User, servers.Password, "")
	bucket := s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: &objects.URL, UsePathStyle: true, Credentials: keys})
	_, err = bucket.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("shop")})
	must(t, err)

	client, err := kgo.NewClient(kgo.SeedBrokers(broker.URL))
	must(t, err)
	defer client.Close()
	request := kmsg.NewPtrCreateTopicsRequest()
	for _, topic := range []string{"payments", "rates", "converted"} {
		request.Topics = append(request.Topics, kmsg.CreateTopicsRequestTopic{
			Topic: topic, NumPartitions: 1, ReplicationFactor: 1,
		})
	}
	_, err = request.RequestWith(t.Context(), client)
	must(t, err)
}

func start(t *testing.T, kind string) *servers.Server {
	t.Helper()
	server, err := servers.New(kind)
	if server != nil {
		t.Cleanup(func() { must(t, server.Remove()) })
	}
	must(t, err)
	return server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
