package servers

import (
	"os"
	"testing"
)

// ForTest starts a server of a kind that lasts until the test ends. It skips the test if the servers are not installed.
func ForTest(t *testing.T, kind string) *Server {
	t.Helper()
	if !Installed() {
		t.Skip("this test needs servers, which make test provides")
	}
	s, err := New(kind)
	if s != nil {
		t.Cleanup(func() {
			if err := s.Remove(); err != nil {
				t.Error(err)
			}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// UseStaticCredentials gives the AWS SDK the servers' credentials until the test ends, and no way to look for others.
func UseStaticCredentials(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": User, "AWS_SECRET_ACCESS_KEY": Password, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}
