package domains

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTables(t *testing.T) {
	const plain, ranked = "a.test b.test", "a.test#1 b.test#2000"
	for _, c := range []struct{ name, list, column, want string }{
		{"plain", "# mine\n\n A.test \r\"b.test\",\r\na.test # again", "", plain},
		{"title and heading", "Sites from c.test\nDomain\na.test\nb.test", "", plain},
		{"heading in mid-list", "a.test\ndomain\nb.test", "", plain},
		{"URLs with commas", "https://a.test/x,y\nb.test\nhttps://b.test/", "", plain},
		{"UTF-8 mark", "\ufeffa.test\nb.test", "", plain},
		{"UTF-16", "\xff\xfea\x00.\x00i\x00o\x00", "", "a.io"},
		{"bullets", "- a.test\n- b.test", "", plain},
		{"hosts file", "# see c.test\n0.0.0.0 a.test\n0.0.0.0 b.test", "", plain},
		{"Tranco", "1,a.test\r\n2000,b.test\r\n", "", ranked},
		{"Tranco shuffled", "5,a.test\n2,b.test\n9,c.test", "", "a.test#5 b.test#2 c.test#9"},
		{"sorted with its header", "1,a.test\n2000,b.test\nrank,domain", "", ranked},
		{"counts are not ranks", "  90 a.test\n   7 b.test", "", plain},
		{"CrUX", "origin,rank\nhttps://a.test,1\nhttp://a.test,1\nhttps://b.test:8443,2000", "", ranked},
		{"Majestic", "GlobalRank,TldRank,Domain,IDN_Domain,PrevGlobalRank\n1,1,a.test,x.test,7\n2000,2,b.test,y.test,8", "", ranked},
		{".gov", "Domain name,Domain type,Security contact email\na.test,City,x@c.test\nb.test,\"Town, small\",(blank)", "", plain},
		{"Common Crawl", "#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\n1\t3.2E7\t3\t0.01\ttest.a\n2000\t3.1E7\t1\t0.02\ttest.b", "", ranked},
		{"export", "domain,rank,status,link_url\na.test,1,serving,https://c.test/x\nb.test,2000,unknown,", "", ranked},
		{"export with no ranks", "domain,rank,status\na.test,,serving\nb.test,0,unknown", "", plain},
		{"European", "sep=;\nRang;Webseite\n1,0;a.test\n2.000;b.test\n;", "", ranked},
		{"details above", "Source,c.test\n\nRank,Domain\n1,a.test\n\"2,000\",b.test", "", ranked},
		{"details above unknown headings", "Quelle,c.test\n\nFirma,Adresse\nA,a.test\nB,b.test", "", plain},
		{"numbered header", "Title\n#,Domain,Tranco rank\n1,a.test,1\n2,b.test,2000", "", ranked},
		{"Markdown", "| Rank | Site |\n|---|---|\n| 1 | `a.test` |\n| 2000 | b.test |", "", ranked},
		{"optional cells", "domain,note\na.test\nb.test\na.test,again", "", plain},
		{"cell of two lines", "note,site\n\"one\nc.test\",a.test\n5\" disk,b.test", "", plain},
		{"files and addresses", "x.pdf,192.0.2.1,me@c.test,a.test\ny.csv,192.0.2.2,me@d.test,b.test", "", plain},
		{"columns that agree", "a.test,https://a.test/\nb.test,https://b.test/", "", plain},
		{"column by header", "Old,New site\nc.test,a.test\nd.test,b.test", "new_site", plain},
		{"column by number", "c.test,a.test\nd.test,b.test", "2", plain},
		{"header like a name", "old.site,new.site\nc.test,a.test\nd.test,b.test", "new.site", plain},
		{"saved by R", "\"\",\"Domain.name\"\n\"1\",\"a.test\"\n\"2\",\"b.test\"", "", plain},
		{"user names", "john.smith,a.test\nmary.jones,b.test", "", plain},
		{"second-level suffix", "1,a.co.za", "", "a.co.za#1"},
		{"column of a plain list", "a.test\nb.test", "Website", plain},
		{"source below", "Rank,Domain\n1,a.test\n2000,b.test\n,\nSource,c.test", "", ranked},
		{"source above", "Quelle: ;c.test\nA;a.test\nQuelle;b.test", "", plain},
		{"title that is a name", "C.test,\nDomain,Rank\na.test,1\nb.test,2000", "", ranked},
		{"heading that is a name", "Sr.No,Website\n1,a.test\n2,b.test", "", plain},
		{"cell that is a heading", "a.test,Website\nb.test,Website", "", plain},
		{"Spanish", "Posición;Dominio\n1;a.test\n2.000;b.test", "", ranked},
		{"direction marks", "\u200ea.test\nb.test\u202c", "", plain},
		{"comma in a note", "rank,domain,note\n1,a.test,new, 100\n2000,b.test,", "", ranked},
		{"joined files", "rank,domain\n1,a.test\nrank,domain\n2000,b.test", "", ranked},
		{"names start late", "id,website\n" + numbered("%d,", headRows) + "0,a.test\n0,b.test", "", plain},
	} {
		t.Run(c.name, func(t *testing.T) { wantEntries(t, c.want, Options{Column: c.column}, c.list) })
	}
}

func TestDataThatLooksLikeSomethingElse(t *testing.T) {
	for _, text := range []string{
		"https://a.test,Homepage\nhttps://b.test,Booking.com\nhttps://c.test,Shop\n",
		"Domain,Type,Source\na.test,Host,Feed\n10.0.0.1,Domain,URL\nb.test,Host,Feed\nc.test,Host,Feed\n",
		"https://a.test?ref.x\nhttps://b.test?v1.2\nhttps://c.test/a;b=http://x.test\n",
	} {
		wantEntries(t, "a.test b.test c.test", Options{}, text)
	}
}

func TestTablesRefused(t *testing.T) {
	for _, c := range []struct{ name, list, column, want string }{
		{"empty", "", "", "the list is empty"},
		{"header only", "rank,domain\n", "", "the list is empty"},
		{"e-mail addresses", "me@a.test\n", "", `line 1, "me@a.test": an e-mail address`},
		{"file names", "top-1m.csv\n", "", "a file name"},
		{"broken name", "exam ple.test\n", "", "holds a space"},
		{"user names", "john.smith,me@a.test\n", "", "cannot tell which column"},
		{"two columns", "a.test,b.test\n", "", `column 1 has "a.test", column 2 has "b.test"`},
		{"two headings", "domain,website\na.test,b.test\n", "", `column 2 ("website")`},
		{"no such header", "rank,domain\n1,a.test\n", "site", `no column has the header "site"`},
		{"no such number", "1,a.test\n", "3", "numbered 1 to 2"},
		{"same header twice", "site,site\na.test,b.test\n", "site", "give the number"},
		{"reversed", "com.google\ncom.facebook\norg.wikipedia\n", "", "host_rev"},
		{"open quote", "1,a.test\n2,\"b.test\n3,c.test\n", "", "line 2 opens a quote"},
		{"open quote in a long list", "1,a.test\n2,\"b.test\n" + numbered("%d,c.test", 100_000), "", "from line 2 is longer"},
		{"split rank first", "rank,domain\n999,a.test\n1,000,b.test\n", "", "line 3 has more cells than the header"},
		{"split rank last", "domain,rank\na.test,999\nb.test,1,000\n", "", "line 3 has more cells than the header"},
		{"split company", "company,site\nA,a.test\nB,B.inc,b.test\n", "", "line 3 has more cells than the header"},
		{"joined files that differ", "rank,domain,via\n1,a.test,c.test\nrank,via,domain\n2,c.test,b.test\n", "", "line 3 is another header"},
		{"web page", "<!DOCTYPE html>\na.test\n", "", "HTML"},
		{"binary", "\xd0\xcf\x11\xe0\x00\x00\na.test\n", "", "not text"},
	} {
		t.Run(c.name, func(t *testing.T) { wantError(t, c.want, Options{Column: c.column}, c.list) })
	}
}

func TestRowThatStartsWithHashIsCounted(t *testing.T) {
	summary := wantEntries(t, "a.test", Options{}, "company,site\n#1 Plumbing,b.test\nA,a.test")
	if want := []Skip{{"list1", 2, "#1 Plumbing b.test", errCommentedOut}}; !slices.Equal(summary.FirstSkips, want) {
		t.Errorf("skips: %v", summary.FirstSkips)
	}
}

func TestRanks(t *testing.T) {
	for _, cell := range []string{"1500", "1500.0", "1500,00", "1,500", "1.500", "1\u00a0500", "1'500", "1,500.00", "1.5E+03", "１５００"} {
		if rank, ok := rankIn(cell); rank != 1500 || !ok {
			t.Errorf("rankIn(%q) = %d, %v", cell, rank, ok)
		}
	}
	if rank, _ := rankIn("1,50,000"); rank != 150_000 {
		t.Errorf("a rank in lakhs gave %d", rank)
	}
	for _, cell := range []string{"", "NaN", "Inf", "-1", "1.5", "0.500", "about 7", "4294967296"} {
		if rank, ok := rankIn(cell); ok {
			t.Errorf("rankIn(%q) = %d", cell, rank)
		}
	}
}

func TestBadRankKeepsTheName(t *testing.T) {
	const list = "rank,domain\n#N/A,a.test\nabout 1,b.test\n3,c.test"
	if summary := wantEntries(t, "a.test b.test c.test#3", Options{}, list); summary.Unranked != 2 {
		t.Errorf("Unranked = %d", summary.Unranked)
	}
	wantError(t, `line 3: the rank "about 1"`, Options{Top: 1}, list)
}

func TestEveryWayToSaveATableReadsTheSame(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		names := rapid.SliceOfNDistinct(anyName, 1, 8, rapid.ID).Draw(rt, "names")
		separator := rapid.SampledFrom([]string{",", ";", "\t", ", ", "|"}).Draw(rt, "separator")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n", " \n"}).Draw(rt, "line end")
		quote := rapid.SampledFrom([]string{"", `"`}).Draw(rt, "quote")
		order := rapid.Permutation([]int{0, 1, 2}).Draw(rt, "order")
		line := func(cells ...string) string {
			return quote + strings.Join([]string{cells[order[0]], cells[order[1]], cells[order[2]]}, quote+separator+quote) + quote + end
		}
		list := rapid.SampledFrom([]string{"", "Top sites" + end + line("Rank", "DOMAIN", "Note"), line("rank", "url", "")}).Draw(rt, "top")
		var want []string
		for i, name := range names {
			list += line(fmt.Sprint(i+1), name, "a note")
			want = append(want, fmt.Sprint(name, "#", i+1))
		}
		if got, _, err := read(t, Options{}, list); got != strings.Join(want, " ") {
			rt.Fatalf("%q gave %q, %v", list, got, err)
		}
	})
}
