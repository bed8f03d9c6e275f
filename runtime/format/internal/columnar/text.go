package columnar

import (
	"github.com/lookupgen/lookupgen/runtime/column"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// SpellAddresses replaces dst with a vector of ip or cidr values as text, which is how they are stored.
func SpellAddresses(dst *column.Bytes, src column.Vector) {
	dst.Reset()
	switch v := src.(type) {
	case *column.Fixed[value.IP]:
		spell(dst, v, value.AppendIP)
	case *column.Fixed[value.CIDR]:
		spell(dst, v, value.AppendCIDR)
	}
}

func spell[T any](dst *column.Bytes, src *column.Fixed[T], appendText func([]byte, T) []byte) {
	for row, address := range src.Values {
		if src.IsNull(row) {
			dst.AppendNull()
			continue
		}
		dst.Data = appendText(dst.Data, address)
		dst.Ends = append(dst.Ends, len(dst.Data))
	}
}
