package domains

import (
	"fmt"
	"strings"
	"testing"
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
