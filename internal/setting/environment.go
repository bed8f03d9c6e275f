package setting

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// filePrefix starts the name under which Expand looks ${file:PATH} up. No variable's name has a colon.
const filePrefix = "file:"

// maxFileBytes is the largest file that ${file:PATH} reads.
const maxFileBytes = 1 << 20

// Environment is what one run's settings take from outside: variables, and the files of ${file:PATH}. It remembers what
// those files held, which is secret, in order to keep that out of messages. The zero value is ready for use. Once the
// settings are expanded, it is safe for concurrent use.
type Environment struct {
	// files has the content of each file by its path. A file is read once, as it may be a pipe, or be replaced.
	files map[string]string
}

// Expand expands a value of a setting.
func (e *Environment) Expand(s *Setting, text string, params Params) (string, error) {
	var failure error
	expanded, err := s.Expand(text, params, func(name string) (string, bool) {
		path, isFile := strings.CutPrefix(name, filePrefix)
		if !isFile {
			return os.LookupEnv(name)
		}
		content, err := e.read(path)
		failure = cmp.Or(failure, err)
		return content, true
	})
	return expanded, cmp.Or(failure, err)
}

// checkFilePath returns what is wrong with the path of a ${file:PATH}.
func checkFilePath(path string) error {
	if strings.Contains(path, "${") || strings.HasPrefix(path, "~/") {
		return errors.New("the path of ${file:PATH} is taken as it is written, without ~ or another ${...}; " +
			"to choose the file for each run, give the setting's flag")
	}
	if _, err := LocalPath(path); err != nil {
		return fmt.Errorf("the path of ${file:PATH}: %w", err)
	}
	return nil
}

// read returns a file's content less its last line break.
func (e *Environment) read(path string) (string, error) {
	if content, isRead := e.files[path]; isRead {
		return content, nil
	}
	raw, err := readSmallFile(path)
	if failure := new(fs.PathError); errors.As(err, &failure) {
		err = failure.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot read ${file:%s}: %w", path, err)
	}
	content, hadBreak := strings.CutSuffix(string(raw), "\n")
	if hadBreak {
		content = strings.TrimSuffix(content, "\r")
	}
	if e.files == nil {
		e.files = map[string]string{}
	}
	e.files[path] = content
	return content, nil
}

func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(raw) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	return raw, err
}

// Redact returns a message with ${file:PATH} wherever it has what that file held.
func (e *Environment) Redact(message string) string {
	if len(e.files) == 0 {
		return message
	}
	// A secret may be a part of a longer one, or of a reference, so all are found in one pass, and the longest first.
	references := map[string]string{}
	for path, content := range e.files {
		for _, spelled := range spellingsOf(content) {
			references[spelled] = "${" + filePrefix + path + "}"
		}
	}
	for path := range e.files {
		references["${"+filePrefix+path+"}"] = "${" + filePrefix + path + "}"
	}
	delete(references, "")
	secrets := slices.SortedFunc(maps.Keys(references), func(a, b string) int { return len(b) - len(a) })
	var redacted strings.Builder
	for at := 0; at < len(message); {
		found := slices.IndexFunc(secrets, func(secret string) bool { return isShownAt(message, at, secret) })
		if found < 0 {
			redacted.WriteByte(message[at])
			at++
			continue
		}
		redacted.WriteString(references[secrets[found]])
		at += len(secrets[found])
	}
	return redacted.String()
}

// spellingsOf returns the ways in which a message may show a secret. Of a URL, a driver may show all but the password.
func spellingsOf(secret string) []string {
	quoted := strconv.Quote(secret)
	spellings := []string{
		secret, strings.TrimSpace(secret), quoted[1 : len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret),
	}
	if parsed, err := url.Parse(secret); err == nil && parsed.Host != "" {
		password, _ := parsed.User.Password()
		spellings = append(spellings, password, parsed.RawQuery, parsed.Query().Encode())
	}
	return spellings
}

var insideWord = regexp.MustCompile(`^[[:alnum:]]{2}$`)

// isShownAt reports whether a message has a secret at an offset. A short secret counts only as a word of its own, since
// masking it inside other words would show what it is.
func isShownAt(message string, at int, secret string) bool {
	const shortest = 8
	if !strings.HasPrefix(message[at:], secret) {
		return false
	}
	cutsWord := func(at int) bool { return at > 0 && at < len(message) && insideWord.MatchString(message[at-1:at+1]) }
	return len(secret) >= shortest || !cutsWord(at) && !cutsWord(at+len(secret))
}

// RedactError returns an error whose text is redacted, and that is otherwise the same. It returns nil for nil.
func (e *Environment) RedactError(err error) error {
	if err == nil || len(e.files) == 0 {
		return err
	}
	return redactedError{err, e.Redact(err.Error())}
}

type redactedError struct {
	cause   error
	message string
}

func (r redactedError) Error() string { return r.message }

func (r redactedError) Unwrap() error { return r.cause }
