package value

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"

	"github.com/google/uuid"
)

// UUID is a UUID's sixteen bytes.
type UUID [16]byte

// ParseUUID reads a UUID, with or without hyphens and braces.
func ParseUUID(s string) (UUID, error) {
	s = trimBlanks(s)
	parsed, err := uuid.Parse(s)
	// Parse takes any two characters for the braces.
	if err != nil || len(s) == 38 && (s[0] != '{' || s[37] != '}') {
		return UUID{}, errSyntax
	}
	return UUID(parsed), nil
}

// AppendUUID appends a UUID in its usual form.
func AppendUUID(dst []byte, u UUID) []byte {
	dst = hex.AppendEncode(dst, u[:4])
	for _, group := range [...][]byte{u[4:6], u[6:8], u[8:10], u[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}

// CompareUUID orders UUIDs by their bytes.
func CompareUUID(a, b UUID) int { return bytes.Compare(a[:], b[:]) }

// MD5 returns the MD5 digest of s in hexadecimal.
func MD5(e *Eval, s string) string {
	sum := md5.Sum(Raw(s))
	return e.keep(hex.AppendEncode(e.scratch, sum[:]))
}

// SHA256 returns the SHA-256 digest of s in hexadecimal.
func SHA256(e *Eval, s string) string {
	sum := sha256.Sum256(Raw(s))
	return e.keep(hex.AppendEncode(e.scratch, sum[:]))
}
