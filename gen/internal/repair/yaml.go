package repair

import (
	"regexp"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

func mapping(pairs ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
}

// inline has a map or a list stand on one line. There a plain scalar may hold fewer characters.
func inline(n *yaml.Node) *yaml.Node {
	n.Style = yaml.FlowStyle
	return n
}

func list(items ...string) *yaml.Node {
	n := inline(&yaml.Node{Kind: yaml.SequenceNode})
	for _, item := range items {
		n.Content = append(n.Content, scalar(item))
	}
	return n
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// put adds an entry to a map, and returns its key.
func put(to *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	name := scalar(key)
	to.Content = append(to.Content, name, value)
	return name
}

func putIf(to *yaml.Node, isPresent bool, key, value string) {
	if isPresent {
		put(to, key, scalar(value))
	}
}

// These match the text that needs no quotes, on a line of its own and among other values.
var (
	plainInBlock = regexp.MustCompile(`^[\pL\pN_$(][\pL\pN_$ .,'()<>=+*/|%-]*[\pL\pN_')/]$|^[\pL\pN]$`)
	plainInline  = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ .*/-]*[\pL\pN_/])?$`)
)

// quote puts in double quotes each scalar that needs any. The encoder would take single ones, which in a spec look
// like those of SQL.
func quote(n *yaml.Node, isInline bool) {
	isInline = isInline || n.Style == yaml.FlowStyle
	plain := plainInBlock
	if isInline {
		plain = plainInline
	}
	if n.Kind == yaml.ScalarNode && (!plain.MatchString(n.Value) || strings.EqualFold(n.Value, "null")) {
		n.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		quote(child, isInline)
	}
}

// comment returns lines of comment. A name in one cannot break out of its line.
func comment(lines ...string) string {
	for i, line := range lines {
		lines[i] = "# " + strings.Join(strings.FieldsFunc(line, func(r rune) bool {
			return r == ' ' || !unicode.IsPrint(r)
		}), " ")
	}
	return strings.Join(lines, "\n")
}
