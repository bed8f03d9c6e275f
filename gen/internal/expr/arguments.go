package expr

import "github.com/lookupgen/lookupgen/runtime/schema"

// The constant arguments that tell a helper about types. Each is spelled with a name from package value, so that a
// reader of generated code can see what it means.

// Member is a field of a Record.
type Member struct {
	Name  string
	Value int
}

func labelled(typeName string, n int) *Expr {
	return &Expr{Op: Labelled, Func: pure(typeName), Value: n}
}

func record(typeName string, members ...Member) *Expr {
	return &Expr{Op: Record, Func: pure(typeName), Value: members}
}

func symbol(name string) *Expr { return &Expr{Op: Symbol, Func: pure(name)} }

func textArg(text string) *Expr { return &Expr{Op: Text, Value: text} }

func precisionArg(t schema.Type) *Expr { return labelled("Precision", t.Precision) }

func scaleArg(t schema.Type) *Expr { return labelled("Scale", t.Scale) }

func digitsArg(t schema.Type) *Expr { return labelled("Digits", t.Precision) }

func placesArg(places int) *Expr { return labelled("Places", places) }

func decimalTypeArg(t schema.Type) *Expr {
	return record("DecimalType", Member{"Precision", t.Precision}, Member{"Scale", t.Scale})
}

func digitChangeArg(from, to int) *Expr {
	return record("DigitChange", Member{"From", from}, Member{"To", to})
}

// printArgs returns what a helper must know of a type in order to print its values.
func printArgs(t schema.Type) []*Expr {
	switch t.Kind {
	case schema.Timestamp:
		return []*Expr{digitsArg(t), symbol("WithoutZone")}
	case schema.Timestamptz:
		return []*Expr{digitsArg(t), symbol("WithZone")}
	case schema.Decimal:
		return []*Expr{scaleArg(t)}
	}
	return nil
}

// parseArgs returns what a helper must know of a type in order to parse its values.
func parseArgs(t schema.Type) []*Expr {
	if t.Kind == schema.Decimal {
		return []*Expr{precisionArg(t), scaleArg(t)}
	}
	return printArgs(t)
}
