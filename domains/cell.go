package domains

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var errFileName = errors.New("a file name")

// nameIn gives the domain in a cell or a line, which people often wrap in quotes or brackets.
func nameIn(cell string) (string, error) {
	name, err := Normalize(cell)
	if err != nil {
		name, err = Normalize(strings.TrimFunc(cell, func(r rune) bool {
			return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"'`<>“”‘’,;", r)
		}))
	}
	if err == nil && isFileExtension(name[strings.LastIndexByte(name, '.')+1:]) {
		return "", errFileName
	}
	return name, err
}

func isName(cell string) bool {
	_, err := nameIn(cell)
	return err == nil
}

// isFileExtension knows common extensions that are not also top-level domains, as zip and md are.
func isFileExtension(ending string) bool {
	switch ending {
	case "csv", "tsv", "txt", "json", "jsonl", "ndjson", "xml", "yaml", "yml", "toml", "ini", "conf", "log", "sql", "db", "parquet",
		"xls", "xlsx", "ods", "doc", "docx", "odt", "rtf", "ppt", "pptx", "pdf", "url",
		"htm", "html", "php", "asp", "aspx", "jsp", "js", "ts", "css", "go", "exe", "dll", "bak", "tmp",
		"png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "mp3", "mp4", "wav",
		"gz", "tgz", "zst", "bz2", "xz", "tar", "rar":
		return true
	}
	return false
}

var (
	// A rank is whole, so the point in 1.500 can only group thousands.
	groupedNumber = regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d\d)*(?:[,. '’]\d{3})+)(?:[,.]00?)?$`)
	ungroup       = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
)

// rankIn reads a whole number as spreadsheets write them: 1500, 1,500, 1 500, 1,50,000, 1500.0 or 1.5E+03.
func rankIn(cell string) (rank uint32, ok bool) {
	if n, err := strconv.ParseUint(cell, 10, 32); err == nil {
		return uint32(n), true
	}
	cell = strings.TrimSpace(norm.NFKC.String(cell))
	if match := groupedNumber.FindStringSubmatch(cell); match != nil {
		cell = ungroup.Replace(match[1])
	}
	n, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil || n < 0 || n > math.MaxUint32 || n != math.Trunc(n) {
		return 0, false
	}
	return uint32(n), true
}

func isNumber(cell string) bool {
	_, ok := rankIn(cell)
	return ok
}

// reverseLabels turns com.example.www into www.example.com.
func reverseLabels(name string) string {
	labels := strings.Split(strings.TrimSpace(name), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}
