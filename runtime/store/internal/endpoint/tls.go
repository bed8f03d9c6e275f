package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// TLS takes PostgreSQL's sslmode, sslrootcert, sslcert and sslkey out of a URL's
// query, and returns what they ask for. It returns nil for a connection without TLS.
func TLS(u *url.URL, wanted bool) (*tls.Config, error) {
	query := u.Query()
	mode := query.Get("sslmode")
	authority := query.Get("sslrootcert")
	certificate := query.Get("sslcert")
	key := query.Get("sslkey")
	for _, name := range []string{"sslmode", "sslrootcert", "sslcert", "sslkey"} {
		query.Del(name)
	}
	u.RawQuery = query.Encode()
	switch {
	case mode == "disable" && !wanted, mode+authority+certificate == "" && !wanted:
		return nil, nil
	case mode != "" && mode != "require" && mode != "verify-full":
		return nil, setting.Misusef("sslmode here is verify-full, require (which trusts any server) or disable")
	}
	config := &tls.Config{ServerName: u.Hostname(), InsecureSkipVerify: mode == "require" && authority == ""}
	if authority != "" {
		pem, err := os.ReadFile(authority)
		config.RootCAs = x509.NewCertPool()
		if err != nil {
			return nil, err
		} else if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate", authority)
		}
	}
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
