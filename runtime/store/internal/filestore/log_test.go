package filestore_test

import (
	"testing"

	"github.com/lookupgen/lookupgen/runtime/internal/dataset"
	"github.com/lookupgen/lookupgen/runtime/internal/disk"
	"github.com/lookupgen/lookupgen/runtime/internal/tablelog"
	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore/logtest"
)

func TestADatasetIsATableLog(t *testing.T) {
	logtest.Run(t, func(folder string, _ *schema.Table) tablelog.Log { return dataset.New(disk.Local, folder+"/") })
}
