package parquet

import (
	"encoding/binary"
	"errors"
	"io"
)

// The types of Thrift's compact protocol.
const (
	thriftTrue, thriftFalse, thriftByte, thriftI16, thriftI32, thriftI64 = 1, 2, 3, 4, 5, 6
	thriftDouble, thriftBinary, thriftList, thriftSet, thriftMap         = 7, 8, 9, 10, 11
	thriftStruct, thriftUUID                                             = 12, 13
)

// maxThriftDepth is the limit in Thrift's own libraries. Parquet's structures nest less than a quarter as deep.
const maxThriftDepth = 64

var errNotThrift = errors.New("it is not Thrift, or nests too deeply")

// skipThrift validates every length and count in a value, and returns the data after the value.
func skipThrift(kind byte, data []byte, depth int) (rest []byte, err error) {
	if depth > maxThriftDepth {
		return nil, errNotThrift
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		return skipBytes(data, 1)
	case thriftI16, thriftI32, thriftI64:
		_, rest, err = cutUvarint(data)
		return rest, err
	case thriftDouble:
		return skipBytes(data, 8)
	case thriftUUID:
		return skipBytes(data, 16)
	case thriftBinary:
		length, rest, err := cutUvarint(data)
		if err != nil {
			return nil, err
		}
		return skipBytes(rest, length)
	case thriftList, thriftSet:
		kind, length, rest, err := cutListHeader(data)
		for ; length > 0 && err == nil; length-- {
			rest, err = skipThrift(kind, rest, depth+1)
		}
		return rest, err
	case thriftMap:
		return skipMap(data, depth)
	case thriftStruct:
		return skipFields(data, depth)
	}
	return nil, errNotThrift
}

func skipFields(data []byte, depth int) (_ []byte, err error) {
	for len(data) > 0 && data[0] != 0 {
		header := data[0]
		data = data[1:]
		if header>>4 == 0 {
			_, data, err = cutUvarint(data)
		}
		if kind := header & 15; err == nil && kind != thriftTrue && kind != thriftFalse {
			// A boolean's value is in its header.
			data, err = skipThrift(kind, data, depth+1)
		}
		if err != nil {
			return nil, err
		}
	}
	return skipBytes(data, 1)
}

func skipMap(data []byte, depth int) ([]byte, error) {
	length, data, err := cutUvarint(data)
	if length == 0 || err != nil {
		return data, err
	}
	rest, err := skipBytes(data, 1)
	for ; length > 0 && err == nil; length-- {
		if rest, err = skipThrift(data[0]>>4, rest, depth+1); err == nil {
			rest, err = skipThrift(data[0]&15, rest, depth+1)
		}
	}
	return rest, err
}

func cutListHeader(data []byte) (kind byte, length uint64, rest []byte, err error) {
	if rest, err = skipBytes(data, 1); err != nil {
		return 0, 0, nil, err
	}
	length = uint64(data[0] >> 4)
	if length == 15 {
		length, rest, err = cutUvarint(rest)
	}
	return data[0] & 15, length, rest, err
}

func cutUvarint(data []byte) (number uint64, rest []byte, err error) {
	number, n := binary.Uvarint(data)
	if n <= 0 {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return number, data[n:], nil
}

func skipBytes(data []byte, n uint64) ([]byte, error) {
	if n > uint64(len(data)) {
		return nil, io.ErrUnexpectedEOF
	}
	return data[n:], nil
}
