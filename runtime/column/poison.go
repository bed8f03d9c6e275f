package column

import "github.com/lookupgen/lookupgen/runtime/internal/invariants"

// Poison overwrites the values of vectors whose loan has ended, if the build tag invariants is set. Otherwise it does
// nothing. The vectors keep their lengths and their NULLs.
func Poison(vectors ...Vector) {
	if invariants.Enabled {
		for _, vector := range vectors {
			poison(vector)
		}
	}
}

// poisonByte shows as Z in a string, and as 0x5a5a... in a number.
const poisonByte = 'Z'

func poison(vector Vector) {
	switch v := vector.(type) {
	case *Bytes:
		overwrite(v.Data)
		// A dictionary is shared and may be kept, so only the codes are borrowed.
		for i := range v.Codes {
			v.Codes[i] = int32(v.Dict.Len() - 1)
		}
	case ListVector:
		poison(v.Child())
	case StructVector:
		Poison(v.Vectors()...)
	case interface{ Raw() []byte }:
		overwrite(v.Raw())
	}
}

func overwrite(memory []byte) {
	for i := range memory {
		memory[i] = poisonByte
	}
}
