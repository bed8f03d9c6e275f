package setting

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// holding returns an environment that has read a file of this content, and what the file gave.
func holding(t *testing.T, content string) (*Environment, string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("key", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	e := new(Environment)
	expanded, err := e.Expand(new(Setting), "<${file:key}>", nil)
	return e, expanded, err
}

func TestAFileGivesItsContentLessOneLineBreak(t *testing.T) {
	for content, want := range map[string]string{
		"a": "<a>", "a\n": "<a>", "a\r\n": "<a>", "a\n\n": "<a\n>", " a\r": "< a\r>", "": "<>",
		"$$ ${HOME} ${file:key}\n": "<$$ ${HOME} ${file:key}>",
	} {
		if _, got, err := holding(t, content); got != want || err != nil {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
	if _, _, err := holding(t, strings.Repeat("x", maxFileBytes)); err != nil {
		t.Error(err)
	}
	if _, _, err := holding(t, strings.Repeat("x", maxFileBytes+1)); !strings.Contains(fmt.Sprint(err), "1 MiB") {
		t.Errorf("a file past the limit gives %v", err)
	}
}

func TestAFileThatCannotBeReadIsNamed(t *testing.T) {
	t.Setenv("file", "")
	for text, want := range map[string]string{
		"${file:nowhere}": "cannot read ${file:nowhere}: no such file", "${file:.}": "is a directory",
		"${file:}": "must start", "${file:${HOME}/a}": "as it is written", "${file:-fallback}": "fallback",
		"$${file:nowhere}": "${file:nowhere}<nil>",
	} {
		if got := fmt.Sprint(new(Environment).Expand(new(Setting), text, nil)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestAMessageNamesTheFileInPlaceOfItsContent(t *testing.T) {
	for _, c := range []struct{ content, message, want string }{
		{"open sesame\n", "xopen sesame: open%20sesame", "x${file:key}: ${file:key}"},
		{"a\t\"b\"", `"a\t\"b\"" is not a size`, `"${file:key}" is not a size`},
		{"key", "the keys of key, in ${file:key}", "the keys of ${file:key}, in ${file:key}"},
		{"pg://u:pass@h/db?app=sesame", "bad pg://u:xxx@h/db?app=sesame", "bad pg://u:xxx@h/db?${file:key}"},
		{"", "nothing", "nothing"},
	} {
		e, _, _ := holding(t, c.content)
		err := e.RedactError(Misusef("%s", c.message))
		if err.Error() != c.want || !errors.As(err, new(Misuse)) {
			t.Errorf("%q became %#v", c.message, err)
		}
	}
}
