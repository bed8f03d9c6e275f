// Command kfake runs franz-go's stand-ins for a Kafka cluster and a schema registry on loopback, until it is killed.
package main

import (
	"crypto/tls"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

func main() {
	port, data := flag.Int("port", 0, "the broker's"), flag.String("data", "", "the folder that outlasts a restart")
	registry := flag.String("registry", "", "serve a schema registry on this port, and no broker")
	password := flag.String("password", "", "demand TLS, and SASL from a user named after the mechanism")
	certificate, key := flag.String("cert", "", "a PEM file"), flag.String("key", "", "a PEM file")
	flag.Parse()
	if *registry != "" {
		server := &http.Server{
			Addr: "127.0.0.1:" + *registry, Handler: srfake.NewRegistry().Handler(), ReadHeaderTimeout: time.Minute,
		}
		log.Fatal(server.ListenAndServe())
	}
	options := []kfake.Opt{kfake.Ports(*port), kfake.DataDir(*data), kfake.GroupMinSessionTimeout(time.Second)}
	if *password != "" {
		pair, err := tls.LoadX509KeyPair(*certificate, *key)
		if err != nil {
			log.Fatal(err)
		}
		options = append(options, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}), kfake.EnableSASL())
		for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
			options = append(options, kfake.Superuser(mechanism, mechanism, *password))
		}
	}
	if _, err := kfake.NewCluster(options...); err != nil {
		log.Fatal(err)
	}
	select {}
}
