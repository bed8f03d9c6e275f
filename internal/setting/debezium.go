package setting

// SourceTable picks one table's changes from a log that has several.
var SourceTable = define(Setting{
	Name: "source_table", Help: "read only the changes of this source table, as in customers or shop.customers",
}, someText)

// ChangeLog is what a Debezium log takes beside the settings of JSON, in a file or a topic.
var ChangeLog = []*Setting{SourceTable.Setting}
