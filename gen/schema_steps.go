package gen

// stepsSchema describes a list of joins. A collect has one of its own, so the list is a definition that others refer
// to.
func stepsSchema() node {
	unnest := object("Makes a row of each element of a list, or of each entry of a map.", node{
		"unnest":     scalar("The list or the map."),
		"as":         scalar("Names the element."),
		"position":   scalar("Names the element's number in its list, which counts from 1."),
		"keep_empty": scalar("true makes one row of NULLs for an empty or NULL list."),
	}, "unnest", "as")
	collect := object("Fans each row out, and folds the result back with aggregates.", node{
		"collect": scalar("Names the result."),
		"joins":   stepsReference(),
		"where":   scalar("Keeps the inner rows for which this is true."),
		"select":  listOf(scalar("The columns of the result, such as sum(item.qty) as qty.")),
	}, "collect", "joins", "select")
	dedupe := object("Keeps the first row of each key.", node{
		"dedupe": listOf(scalar("The parts of the key, each an expression.")),
		"within": scalar("Forgets a key once the stream's greatest time is more than this past its row's, like 24h."),
	}, "dedupe")
	steps := []node{joinSchema(), unnest, collect, dedupe}
	return listOf(node{"anyOf": steps}.about("The steps that a row takes, in order."))
}

func stepsReference() node { return node{"$ref": "#/definitions/steps"} }
