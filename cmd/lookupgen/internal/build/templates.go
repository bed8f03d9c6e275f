package build

import _ "embed" // for the files beside this one

// jobPackage is the folder of the job's package in the module that a binary is built in.
const jobPackage = "dedicated/generated"

// mainOfJob is the main package of a dedicated binary. It imports jobPackage.
//
//go:embed main.go.txt
var mainOfJob []byte

// mainInPackage is the same for a job that is generated as package main.
//
//go:embed main_in_package.go.txt
var mainInPackage []byte
