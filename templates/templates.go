// Package templates holds the generated text that does not vary with a spec's types.
package templates

import _ "embed" // for the files beside this one

// Main is the main package of a dedicated binary. It imports the job's own package from JobPackage.
//
//go:embed main.go.txt
var Main []byte

// MainInPackage is the same for a job that is generated as package main.
//
//go:embed main_in_package.go.txt
var MainInPackage []byte

// JobPackage is the folder of the job's package in the module that a binary is built in.
const JobPackage = "dedicated/generated"

// Spark is the Python module of a job. SparkManifest is what its description replaces.
//
//go:embed spark.py
var Spark []byte

// SparkManifest is a string of Python.
const SparkManifest = `"{}"`
