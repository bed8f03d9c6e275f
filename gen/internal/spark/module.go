package spark

import (
	"bytes"
	_ "embed" // for module.py
	"strconv"
)

//go:embed module.py
var module []byte

// Module returns the Python module of a job, with its description in JSON.
func Module(manifest []byte) []byte {
	return bytes.Replace(module, []byte(`"{}"`), []byte(strconv.QuoteToASCII(string(manifest))), 1)
}
