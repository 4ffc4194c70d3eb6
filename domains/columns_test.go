package domains

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCellsFollowTheirNames(t *testing.T) {
	sources := []Source{
		Stream("a", strings.NewReader("rank,domain,Sector\n9,cut.test,x\n1,a.test,\"two\nlines\"\n2,a.test,again\n3,b.test,Acme, Inc\n")),
		Stream("b", strings.NewReader(`{"domain":"c.test","rank":4,"staff":12,"sector":"Bank","tags":[1]}`)),
		Stream("c", strings.NewReader("5,d.test,red\n")),
	}
	var got []string
	summary, err := Read(t.Context(), sources, Options{KeepCells: true, Top: 4, Subdomains: []string{"api"}}, func(e Entry) error {
		got = append(got, e.Name+"="+e.Cells.At(0)+"/"+e.Cells.At(1)+"/"+e.Cells.At(2))
		return nil
	})
	want := "[Sector staff column 3] [a.test=two lines// api.a.test=two lines// b.test=" + misaligned + "// api.b.test=" + misaligned +
		"// c.test=Bank/12/ api.c.test=Bank/12/ d.test=//red api.d.test=//red]"
	if got := fmt.Sprint(summary.Columns, got); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestColumnLimit(t *testing.T) {
	for _, columns := range []int{maxKeptColumns, maxKeptColumns + 1} {
		var last Entry
		list := Stream("a", strings.NewReader(numbered(`{"domain":"d%[1]d.test","c%[1]d":"x"}`, columns)))
		summary, err := Read(t.Context(), []Source{list}, Options{KeepCells: true}, func(e Entry) error { last = e; return nil })
		if kept := strings.Contains(string(last.Cells), "x"); err != nil || summary.Emitted != columns || len(summary.Columns) != maxKeptColumns || kept != (columns == maxKeptColumns) {
			t.Errorf("of %d columns, %d are kept, and the last cell: %t; error %v", columns, len(summary.Columns), kept, err)
		}
	}
}

func FuzzCells(f *testing.F) {
	f.Add("rank,domain,Sector,sector\n1,a.test,\"two\nlines\",\"a\tb\"\n2,b.test,x,y,z\n")
	f.Add(`{"domain":"a.test","a\tb":"c\u2028\nd","n":1}` + "\n" + `{"x":true,"domain":"b.test"}`)
	f.Add("Companies\nName;Site\nA;https://a.test/\n")
	f.Fuzz(func(t *testing.T, list string) {
		var entries []Entry
		summary, err := Read(t.Context(), []Source{Stream("list1", strings.NewReader(list))}, Options{KeepCells: true}, func(e Entry) error {
			entries = append(entries, e)
			return nil
		})
		if _, without, errWithout := read(t, Options{}, list); (err == nil) != (errWithout == nil) || without.Emitted != summary.Emitted {
			t.Errorf("keeping cells gives %d names and the error %v, in place of %d and %v", summary.Emitted, err, without.Emitted, errWithout)
		}
		for _, e := range entries {
			if cells := string(e.Cells); strings.ContainsAny(cells, "\r\n") || !utf8.ValidString(cells) || cells != "" && strings.Count(cells, "\t") >= len(summary.Columns) {
				t.Errorf("the cells %q, under the columns %q", cells, summary.Columns)
			}
		}
		for place, heading := range summary.Columns {
			if found, err := FindColumn(summary.Columns, heading); err != nil || found != place {
				t.Errorf("%q is not found among %q: %v", heading, summary.Columns, err)
			}
		}
	})
}
