package filestore_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lookupgen/lookupgen/runtime/store/internal/filestore"
)

func TestEachModeOfAPartitionedDataset(test *testing.T) {
	for mode, want := range map[string]string{
		"append":               "1,a,x 2,b,x 3,b,y 4,c,y",
		"overwrite":            "3,b,y 4,c,y",
		"overwrite_partitions": "1,a,x 3,b,y 4,c,y",
	} {
		t := newFolder(test)
		t.write("lake/", "1,a,x 2,b,x")
		t.fails("write is create", copying("written.csv", "lake/"))
		t.write("lake/", "3,b,y 4,c,y", "--out.write", mode)
		t.expect("lake/", want)
		t.expect("lake/**/*.parquet", want)
		if left := t.glob("lake/_lookupgen/staging/**"); left != nil {
			t.Errorf("%s leaves %q", mode, left)
		}
	}
}

func TestOneFileAppearsWholeOrNotAtAll(test *testing.T) {
	for _, path := range []string{"out/items.csv", "out/items.csv.gz", "out/items.csv.zst"} {
		t := newFolder(test)
		t.write(path, "1,a,x", "--out.write", "create")
		t.fails("write is create", copying("written.csv", path), "--out.write", "create")
		t.putRows("bad.csv", "2,a,x two,a,x")
		t.fails("two", copying("bad.csv", path))
		t.expect(path, "1,a,x")
		t.write(path, "3,a,x")
		t.expect(path, "3,a,x")
		if files := t.glob("out/*"); len(files) != 1 {
			t.Errorf("the folder has %q", files)
		}
	}
}

func TestAnOverwrittenLinkStaysALink(test *testing.T) {
	t := newFolder(test)
	t.putRows("real/items.csv", "1,a,x")
	t.must(os.Symlink("real/items.csv", "link.csv"))
	t.write("link.csv", "2,a,x")
	t.expect("real/items.csv", "2,a,x")
}

func TestADatasetWithoutRowsHasOneFileForItsColumns(test *testing.T) {
	t := newFolder(test)
	t.put("none.csv", "id,kind,note\n")
	for _, mode := range []string{"create", "append", "overwrite"} {
		t.run(copying("none.csv", "out/"), "--out.write", mode)
		if files := t.glob("out/*.csv"); len(files) != 1 {
			t.Errorf("after %s the dataset has %q", mode, files)
		}
	}
	t.expect("out/", "")
}

func TestAFileEndsBeforeItsLimit(test *testing.T) {
	const limit = 16 << 10
	t := newFolder(test)
	var rows []string
	for id := range 10_000 {
		rows = append(rows, fmt.Sprint(id, ",a,x"))
	}
	t.write("out/", strings.Join(rows, " "), "--out.layout.max_file_bytes", fmt.Sprint(limit))
	t.expect("out/", strings.Join(rows, " "))
	for _, path := range t.glob("out/*.csv") {
		info, err := os.Stat(path)
		t.must(err)
		if info.Size() > limit {
			t.Errorf("%s has %d bytes", path, info.Size())
		}
	}
}

// With little memory no partition has a file open, and with much only the first few do.
func TestEachPartitionGetsOneFileInOrderHoweverFewAreOpen(test *testing.T) {
	const partitions = 2 * filestore.MaxOpenFiles
	random := rand.New(rand.NewPCG(1, 2))
	var rows []string
	byPartition := make([][]string, partitions)
	for id := range 5000 {
		partition := random.IntN(partitions)
		row := fmt.Sprintf("%d,k%02d,x", id, partition)
		rows = append(rows, row)
		byPartition[partition] = append(byPartition[partition], row)
	}
	for _, memory := range []string{"16MiB", "256MiB", "8GiB"} {
		t := newFolder(test)
		t.write("lake/", strings.Join(rows, " "), "--memory", memory, "--batch-rows", "100")
		t.expect("lake/", strings.Join(slices.Concat(byPartition...), " "))
		if files := t.glob("lake/kind=*/*"); len(files) != partitions {
			t.Errorf("with %s there are %d files", memory, len(files))
		}
	}
}
