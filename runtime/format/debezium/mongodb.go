package debezium

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// MongoDB's connector sends a document as a string of extended JSON, in which an object like {"$oid": "..."} stands for
// a value.

var (
	errNoDocumentBefore = errors.New("this delete has no before, and MongoDB's connector then names the document " +
		"only in the message's key, which is not read; " +
		"enable the collection's changeStreamPreAndPostImages, and set the connector's capture.mode to " +
		"change_streams_update_full_with_pre_image")
	errNoDocumentAfter = errors.New("this change has no after, so the whole document is not known; " +
		"set the connector's capture.mode to change_streams_update_full_with_pre_image")
)

// extended holds the members of an extended JSON object.
type extended struct {
	ObjectID string          `json:"$oid"`
	UUID     string          `json:"$uuid"`
	Int      string          `json:"$numberInt"`
	Long     string          `json:"$numberLong"`
	Double   string          `json:"$numberDouble"`
	Decimal  string          `json:"$numberDecimal"`
	Date     json.RawMessage `json:"$date"`
	// Binary is an object that includes its subtype. In the first version it is a string, and the subtype is a sibling.
	Binary  json.RawMessage `json:"$binary"`
	Subtype string          `json:"$type"`
}

// plainExtended returns the text of a value of extended JSON. A json column keeps it as it is.
func plainExtended(raw string, declared schema.Type) (plain string, isEncoded bool, err error) {
	var e extended
	if raw[0] != '{' || declared.Kind == schema.JSON || json.Unmarshal([]byte(raw), &e) != nil {
		return "", false, nil //nolint:nilerr // What is no such value is left to the column's own parser.
	}
	switch {
	case e.Date != nil:
		plain, err = spellDate(string(e.Date), declared)
	case e.Binary != nil:
		plain, err = e.spellBinary(declared)
	case e.ObjectID != "" && declared.Kind == schema.Bytes:
		var id []byte
		id, err = hex.DecodeString(e.ObjectID)
		plain = string(id)
	default:
		plain = cmp.Or(e.ObjectID, e.UUID, e.Int, e.Long, e.Double, e.Decimal)
		return plain, plain != "", nil
	}
	return plain, true, err
}

// isInteger reports whether a value of extended JSON is an integer.
func isInteger(raw string) bool {
	members := strings.TrimLeft(raw, "{ ")
	return strings.HasPrefix(members, `"$numberLong"`) || strings.HasPrefix(members, `"$numberInt"`)
}

// spellDate takes milliseconds since 1970, bare or as a $numberLong, or else ISO 8601. A column without a zone gets the
// time in UTC.
func spellDate(raw string, declared schema.Type) (string, error) {
	millis, err := dateMillis(raw)
	switch {
	case err != nil:
		return "", err
	case declared.IsNumber():
		return strconv.FormatInt(millis, 10), nil
	case declared.Kind == schema.Timestamp || declared.Kind == schema.Date:
		return string(value.AppendTimestamp(nil, millis, 3)), nil
	}
	return string(value.AppendInstant(nil, millis, 3)), nil
}

func dateMillis(raw string) (int64, error) {
	if spelled, isString := unquote(raw); isString {
		m, err := value.ParseMoment(spelled)
		if err != nil {
			return 0, err
		}
		return m.Instant(3, nil)
	}
	var count extended
	if raw[0] == '{' && json.Unmarshal([]byte(raw), &count) == nil {
		raw = count.Long
	}
	return value.ParseInt[int64](raw)
}

func (e *extended) spellBinary(declared schema.Type) (string, error) {
	binary := struct{ Base64, SubType string }{SubType: e.Subtype}
	var isString bool
	binary.Base64, isString = unquote(string(e.Binary))
	if !isString && json.Unmarshal(e.Binary, &binary) != nil {
		return "", errors.New("it is no $binary of extended JSON")
	}
	decoded, err := base64.StdEncoding.DecodeString(binary.Base64)
	isUUID := strings.TrimPrefix(binary.SubType, "0") == "4" && len(decoded) == len(value.UUID{})
	switch {
	case err != nil || declared.Kind == schema.Bytes:
		return string(decoded), err
	case isUUID:
		return string(value.AppendUUID(nil, value.UUID(decoded))), nil
	case declared.Kind == schema.String:
		return binary.Base64, nil
	}
	return "", errors.New("it is binary, and no UUID of subtype 4; declare the column bytes")
}
