// Package endpoint is what the stores on servers share: errors that keep a password out, TLS options and timeouts.
package endpoint

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
	"github.com/lookupgen/lookupgen/runtime/lookup"
	"github.com/lookupgen/lookupgen/runtime/schema"
)

// Failure returns a driver's error without the URL's password, marked if trying again may help.
func Failure(u *url.URL, err error, transient bool) error {
	if err == nil || errors.As(err, new(setting.Misuse)) {
		return err
	}
	message := err.Error()
	password, _ := u.User.Password()
	for _, secret := range []string{password, u.Query().Get("password"), u.Query().Get("sslpassword")} {
		for _, spelled := range []string{
			secret, url.QueryEscape(secret), strings.TrimPrefix(url.UserPassword("", secret).String(), ":"),
		} {
			switch {
			case secret == "":
			case len(secret) < 5 || strings.Contains(u.Scheme+u.User.Username()+u.Host+u.Path, secret):
				// Masking it inside other words would show what it is.
				message = strings.NewReplacer(":"+spelled+"@", ":***@", "password="+spelled, "password=***").
					Replace(message)
			default:
				message = strings.ReplaceAll(message, spelled, "***")
			}
		}
	}
	if transient {
		return lookup.Transient{Err: errors.New(message)}
	}
	return errors.New(message)
}

// Writing adds to an error the name of the table that was being written. It returns nil for nil.
func Writing(table *schema.Table, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", table.Name, err)
}
