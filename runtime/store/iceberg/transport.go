package iceberg

import (
	"net/http"
	"slices"
)

// transport carries the requests to a REST catalog and to its source of tokens, one at a time.
// It keeps the status of the last, which iceberg-go's errors leave out.
type transport struct {
	next        http.RoundTripper
	status      int
	hasAnswered bool
}

// The statuses that are not HTTP's. The last is the protocol's own.
const notSent, unanswered, tokenExpired = 0, -1, 419

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	// Vended credentials are not used, and a server that cannot vend them may refuse the request.
	request.Header.Del("X-Iceberg-Access-Delegation")
	// A commit is looked up among all snapshots, whatever the server's configuration suggests.
	if query := request.URL.Query(); query.Has("snapshots") {
		query.Del("snapshots")
		request.URL.RawQuery = query.Encode()
	}
	response, err := t.next.RoundTrip(request)
	t.status = unanswered
	if err == nil {
		t.status, t.hasAnswered = response.StatusCode, true
	}
	return response, err
}

func (t *transport) refusedToken() bool {
	return t.status == http.StatusUnauthorized || t.status == tokenExpired
}

// isTransient reports whether the last request, which failed, may succeed another time. After a 200 its body was cut
// short.
func (t *transport) isTransient() bool {
	return slices.Contains([]int{unanswered, http.StatusOK, http.StatusRequestTimeout, http.StatusTooManyRequests},
		t.status) ||
		t.status >= http.StatusInternalServerError && t.status != http.StatusNotImplemented
}
