package connector

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/lookupgen/lookupgen/internal/setting"
)

// localLookup has the settings of every lookup. serverLookup adds the settings for a store that may be slow or down.
var (
	localLookup = settings{
		setting.MaxKeys.Setting, setting.CacheRows.Setting, setting.CacheTTL.Setting, setting.CacheMissTTL.Setting,
	}
	serverLookup = slices.Concat(settings{setting.Connections.Setting, setting.RetryFor.Setting}, localLookup)
)

// serverURL returns the url setting of a server.
func serverURL(schemes ...string) setting.Typed[*url.URL] {
	return setting.Define(setting.Setting{
		Name: "url", Required: true, Secret: true, Form: setting.URL,
		Help: "like " + schemes[0] + "://user:password@host:port/database",
	}, urlWithScheme(schemes...))
}

// urlWithScheme returns a parser of URLs. Its errors never repeat the URL, which may hold a password.
func urlWithScheme(schemes ...string) func(string) (*url.URL, error) {
	wrongScheme := fmt.Errorf("it must start with %s://", strings.Join(schemes, ":// or "))
	return func(text string) (*url.URL, error) {
		parsed, err := url.Parse(text)
		switch {
		case !strings.Contains(text, "://"):
			return nil, wrongScheme
		case err != nil || hasUnescapedPassword(text, parsed):
			return nil, errors.New(
				"it is not a URL; in a password, characters such as @ : / # ? and % must be percent-encoded")
		case !slices.Contains(schemes, parsed.Scheme) || parsed.Opaque != "":
			return nil, wrongScheme
		}
		return parsed, nil
	}
}

// hasUnescapedPassword reports whether there is an @ after the host. That happens when a password holds a character
// that ends the host.
func hasUnescapedPassword(text string, parsed *url.URL) bool {
	if strings.Contains(parsed.EscapedPath()+parsed.EscapedFragment(), "@") {
		return true
	}
	return parsed.User == nil && parsed.Port() != "" && strings.Contains(text, "@")
}
