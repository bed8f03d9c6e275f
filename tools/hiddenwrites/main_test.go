package main

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
)

func TestOnlyHiddenWritesAreReported(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), analyzer, "a")
}
