package debezium

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/lookupgen/lookupgen/runtime/schema"
	"github.com/lookupgen/lookupgen/runtime/text"
	"github.com/lookupgen/lookupgen/runtime/value"
)

// plain returns the text of a scalar, if its field says that it is encoded.
func (f *field) plain(raw string, declared schema.Type) (plain string, isEncoded bool, err error) {
	if f.Name == "" && f.Type != "bytes" {
		return "", false, nil
	}
	kind := strings.TrimPrefix(strings.TrimPrefix(f.Name, "io.debezium.time."), "org.apache.kafka.connect.data.")
	count, notCount := strconv.ParseInt(raw, 10, 64)
	if digits, isCount := secondDigits[kind]; (isCount || kind == "Date") && notCount == nil && !declared.IsNumber() {
		plain, err = spellCount(kind, count, digits)
		return plain, true, err
	}
	if f.Name == "io.debezium.data.VariableScaleDecimal" && raw[0] == '{' {
		plain, err = spellVariable(raw)
		return plain, true, err
	}
	spelled, isString := unquote(raw)
	switch {
	case !isString: // The column's own parser reads this.
		return "", false, nil
	case kind == "Decimal":
		scale, err := strconv.Atoi(f.Parameters.Scale)
		if err == nil {
			plain, err = spellDecimal(spelled, scale)
		}
		return plain, true, err
	case f.Type == "bytes" && declared.Kind == schema.Bytes:
		decoded, err := base64.StdEncoding.DecodeString(spelled)
		return string(decoded), true, err
	case f.Name == "io.debezium.data.Json":
		return spelled, declared.Kind == schema.JSON, nil
	}
	plain, isEncoded = spellISO(kind, spelled, declared)
	return plain, isEncoded, nil
}

// plainWithoutSchema is plain for a message without a schema. The encoding must show in the value itself, or in the
// column's type and format.
func plainWithoutSchema(raw string, declared schema.Type, format string) (plain string, isEncoded bool, err error) {
	switch {
	case raw[0] == '{' && (declared.IsNumber() || declared.Kind == schema.String):
		plain, err = spellVariable(raw)
		if errors.Is(err, errNotVariable) {
			return "", false, nil
		}
		return plain, true, err
	case declared.Kind == schema.Time && format == "" && raw[0] == '"':
		plain, isEncoded = utcTime(strings.Trim(raw, `"`))
	case declared.IsMoment() && format == "" && raw[0] == '"':
		plain, isEncoded = infinityOfISO(raw[1:])
	case declared.IsMoment() && format != "" && len(raw) >= shortestInfiniteCount:
		plain, isEncoded = infinityOfEpoch(raw, format)
	}
	return plain, isEncoded, nil
}

func unquote(raw string) (spelled string, isString bool) {
	if raw == "" || raw[0] != '"' {
		return "", false
	}
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1], true
	}
	err := json.Unmarshal([]byte(raw), &spelled)
	return spelled, err == nil
}

var errNotVariable = errors.New("it is not a scale and a value")

// spellVariable spells a decimal that has its own scale.
func spellVariable(raw string) (string, error) {
	var variable struct {
		Scale *int32
		Value *string
	}
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&variable)
	if err != nil || variable.Scale == nil || variable.Value == nil {
		return "", errNotVariable
	}
	return spellDecimal(*variable.Value, int(*variable.Scale))
}

func spellDecimal(encoded string, scale int) (string, error) {
	spelled, err := text.Unscaled(encoded, scale)
	if d, unfit := value.ParseDecimal(spelled, value.MaxPrecision,
		min(max(scale, 0), value.MaxPrecision)); err == nil && unfit == nil {
		spelled = string(value.AppendDecimal(nil, d, min(max(scale, 0), value.MaxPrecision)))
	}
	return spelled, err
}
