package fuzzing

import (
	"encoding/binary"
	"slices"
)

const parquetMagic = "PAR1"

// CutParquet returns the parts of a file as inputs of their own, so that either may grow.
func CutParquet(file []byte) (pages, footer []byte) {
	end := len(file) - len(parquetMagic) - 4
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	return file[len(parquetMagic):start], file[start:end]
}

// JoinParquet undoes CutParquet.
func JoinParquet(pages, footer []byte) []byte {
	return slices.Concat([]byte(parquetMagic), pages, footer,
		binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(parquetMagic))
}
