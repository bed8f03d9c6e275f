// Command duck runs SQL in DuckDB, and prints the rows of the last statement with tabs between their values.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/lookupgen/lookupgen/tools/internal/duck"
)

func main() {
	log.SetFlags(0)
	from := flag.String("from-arrow", "", "an Arrow file, which becomes the view arrow")
	to := flag.String("to-arrow", "", "an Arrow file to write the rows to")
	flag.Parse()
	if err := run(context.Background(), strings.Join(flag.Args(), " "), *from, *to); err != nil {
		log.Fatal(err)
	}
}

// run reads the SQL from standard input if there is none.
func run(ctx context.Context, query, from, to string) error {
	if query == "" {
		text, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		query = string(text)
	}
	db, err := duck.Open(ctx)
	if err == nil && from != "" {
		err = db.ViewArrow("arrow", from)
	}
	if err != nil {
		return err
	}
	if to != "" {
		return db.WriteArrow(ctx, query, to)
	}
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	return printRows(rows)
}

func printRows(rows *sql.Rows) error {
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		values, texts := make([]any, len(names)), make([]string, len(names))
		for i := range values {
			values[i] = new(any)
		}
		err = rows.Scan(values...)
		for i, value := range values {
			texts[i] = fmt.Sprint(*value.(*any))
		}
		fmt.Println(strings.Join(texts, "\t"))
	}
	if err != nil {
		return err
	}
	return rows.Err()
}
