package crawler_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ardprobe/ardprobe/crawler"
)

// It has no output to compare, so it is compiled and never run: tests keep off the real web.
func Example() {
	c, err := crawler.New(crawler.Config{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := c.Probe(context.Background(), "example.com")
	if c.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Row.Status, result.Row.Entries)
}
