package expr

import "strings"

// Either returns the disjunction of one or more conditions.
func Either(conditions []*Expr) *Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	texts := make([]string, len(conditions))
	for i, condition := range conditions {
		texts[i] = condition.SQL
	}
	return logical(Or, conditions...).named("(" + strings.Join(texts, " or ") + ")")
}
