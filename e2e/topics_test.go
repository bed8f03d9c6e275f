package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lookupgen/lookupgen/e2e/servers"
)

// cluster is a test's way into Kafka. Its topics and groups have a prefix of their own.
type cluster struct {
	*kgo.Client
	t                    *testing.T
	brokers, prefix, dir string
}

// kafka returns the cluster that LOOKUPGEN_KAFKA names, or else kfake.
func kafka(t *testing.T) *cluster {
	t.Helper()
	if brokers := os.Getenv("LOOKUPGEN_KAFKA"); brokers != "" {
		return clusterAt(t, brokers)
	}
	return clusterAt(t, server(t, "kafka").URL)
}

func clusterAt(t *testing.T, brokers string, options ...kgo.Opt) *cluster {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(brokers, ",")...),
		kgo.MetadataMinAge(50*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return &cluster{client, t, brokers, rand.Text()[:8] + "-", t.TempDir()}
}

// ownServer returns one that the test may stop.
func ownServer(t *testing.T, kind string) *servers.Server {
	t.Helper()
	needServers(t)
	s, err := servers.New(kind)
	must(t, err)
	t.Cleanup(func() { must(t, s.Remove()) })
	return s
}

func (c *cluster) create(partitions int32, topics ...string) {
	c.t.Helper()
	for _, topic := range topics {
		_, err := kadm.NewClient(c.Client).CreateTopic(context.Background(), partitions, -1, nil, c.prefix+topic)
		must(c.t, err)
	}
}

// message has no value if that is empty.
func message(key, value string) *kgo.Record {
	record := &kgo.Record{Key: []byte(key)}
	if value != "" {
		record.Value = []byte(value)
	}
	return record
}

func (c *cluster) send(topic string, records ...*kgo.Record) {
	c.t.Helper()
	for _, record := range records {
		record.Topic = c.prefix + topic
	}
	must(c.t, c.ProduceSync(context.Background(), records...).FirstErr())
}

// kcat returns what is committed to a topic, as librdkafka reads it. Messages are in order only within a partition.
func (c *cluster) kcat(topic, format string) string {
	c.t.Helper()
	path, err := servers.Find("kcat")
	must(c.t, err)
	command := exec.Command(path, "-b", c.brokers, "-C", "-e", "-q", "-X", "isolation.level=read_committed", "-t",
		c.prefix+topic, "-f", format)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	must(c.t, err)
	return string(printed)
}

// topic is a table's store in a spec, for a job that a cluster starts.
func topic(name, more string) string {
	return `kafka: {brokers: "${BROKERS}", topic: "${PREFIX}` + name + `"` + more + `}`
}

// service is a job that has been started.
type service struct {
	*exec.Cmd
	t       *testing.T
	metrics string
	mutex   sync.Mutex
	printed bytes.Buffer
	ended   chan struct{}
}

func (c *cluster) start(name string, flags ...string) *service {
	c.t.Helper()
	s := &service{t: c.t, metrics: "127.0.0.1:" + servers.FreePort(), ended: make(chan struct{})}
	s.Cmd = jobCommand(c.dir, name, append([]string{"--metrics", s.metrics, "--commit-interval", "100ms"}, flags...)...)
	s.Env, s.Stdout, s.Stderr = append(os.Environ(), "BROKERS="+c.brokers, "PREFIX="+c.prefix), s, s
	must(c.t, s.Start())
	go func() {
		_ = s.Wait()
		close(s.ended)
	}()
	c.t.Cleanup(func() {
		s.end(syscall.SIGKILL)
		if c.t.Failed() || strings.Contains(s.log(), "goroutine ") {
			c.t.Errorf("%s printed:\n%s", name, s.log()[max(len(s.log())-3000, 0):])
		}
	})
	return s
}

func (s *service) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.printed.Write(text)
}

func (s *service) log() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.printed.String()
}

func (s *service) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// end sends a signal, which 0 is not, and returns the exit status.
func (s *service) end(signal syscall.Signal) int {
	s.t.Helper()
	_ = s.Process.Signal(signal) // it may have ended
	eventually(s.t, "the job ends", s.hasEnded)
	return s.ProcessState.ExitCode()
}

// expect waits for the job's end.
func (s *service) expect(status int, text string) {
	s.t.Helper()
	if got := s.end(0); got != status || !strings.Contains(s.log(), text) ||
		strings.Contains(s.log(), servers.Password) {
		s.t.Fatalf("exit status %d; it should be %d, with %q", got, status, text)
	}
}

// get returns nothing unless the answer is 200.
func (s *service) get(path string) string {
	response, err := http.Get("http://" + s.metrics + path)
	if err != nil {
		return ""
	}
	body, err := io.ReadAll(response.Body)
	if response.Body.Close() != nil || err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

// metric returns the first sample whose name and labels start so, or -1.
func (s *service) metric(start string) float64 {
	if found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(start) + `\S* (.*)$`).
		FindStringSubmatch(s.get("/metrics")); found != nil {
		value, _ := strconv.ParseFloat(found[1], 64)
		return value
	}
	return -1
}

func (s *service) await(metric string, value float64) {
	s.t.Helper()
	eventually(s.t, metric+" is "+strconv.FormatFloat(value, 'f', -1, 64), func() bool {
		return s.hasEnded() || s.metric("lookupgen_"+metric) == value
	})
	if s.hasEnded() {
		s.t.Fatalf("the job ended before %s was %v", metric, value)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}
