package ir

// Descriptions are what a spec says in words of itself and of the tables that its job uses. They are the user's text,
// and may hold any character.
type Descriptions struct {
	Spec string
	// Tables are in the order of the spec. Each has a description, or a column that has one.
	Tables []DescribedTable
}

// Described is a name and its description.
type Described struct{ Name, Text string }

// DescribedTable is a table, and those of its columns that have a description.
type DescribedTable struct {
	Described
	Columns []Described
}

// Table returns the descriptions of a table, which may be empty.
func (d Descriptions) Table(name string) DescribedTable {
	for _, table := range d.Tables {
		if table.Name == name {
			return table
		}
	}
	return DescribedTable{}
}
