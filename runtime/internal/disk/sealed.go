package disk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
)

// sealed is a stored JSON document. Its checksum covers the content without its spacing.
type sealed struct {
	Version  int             `json:"version"`
	Checksum uint32          `json:"crc32"`
	Content  json.RawMessage `json:"content"`
}

// Seal returns content as a document of a format's version.
func Seal(version int, content any) ([]byte, error) {
	encoded, err := json.Marshal(content)
	if err == nil {
		encoded, err = json.Marshal(sealed{version, crc32.ChecksumIEEE(encoded), encoded})
	}
	return append(encoded, '\n'), err
}

// ReadSealed reads a document of a version up to newest.
func ReadSealed(on FS, path string, newest int, content any) error {
	encoded, err := ReadFile(on, path)
	if err != nil {
		return err
	}
	var document sealed
	var compact bytes.Buffer
	err = json.Unmarshal(encoded, &document)
	if document.Version > newest {
		return TooNew(path+" has", document.Version, newest)
	}
	if err != nil || document.Version < 1 || json.Compact(&compact, document.Content) != nil ||
		crc32.ChecksumIEEE(compact.Bytes()) != document.Checksum || json.Unmarshal(compact.Bytes(), content) != nil {
		return Damaged(path)
	}
	return nil
}

// Damaged returns the error for a stored file that is not as it was written.
func Damaged(path string) error { return fmt.Errorf("%s is damaged; nothing was changed", path) }

// TooNew returns the error for what a later lookupgen stored. subject starts it, as "its state has" does.
func TooNew[V any](subject string, version V, newest int) error {
	return fmt.Errorf("%s format version %v, and this job reads up to %d; build it with a newer lookupgen", subject,
		version, newest)
}
