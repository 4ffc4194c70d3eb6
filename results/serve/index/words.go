package index

import (
	"strings"
	"unicode"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/char/asciifolding"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/token/lowercase"
	"github.com/blevesearch/bleve/v2/analysis/token/stop"
	tokenizer "github.com/blevesearch/bleve/v2/analysis/tokenizer/unicode"
	"golang.org/x/text/unicode/norm"
)

// analyzer is bleve's for English with the Snowball stemmer, since Porter's gives "deploy" and
// "deployment" different stems.
var analyzer = func() analysis.Analyzer {
	stopWords, _ := en.TokenMapConstructor(nil, nil) // The list is compiled in.
	return &analysis.DefaultAnalyzer{
		Tokenizer: tokenizer.NewUnicodeTokenizer(),
		TokenFilters: []analysis.TokenFilter{
			en.NewPossessiveFilter(), lowercase.NewLowerCaseFilter(), stop.NewStopTokensFilter(stopWords), en.NewEnglishStemmerFilter(),
		},
	}
}()

// fold makes "Café" into "Cafe", however its accent is encoded.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	return string(asciifolding.New().Filter([]byte(norm.NFKC.String(strings.ToValidUTF8(text, " ")))))
}

func joinsWords(r rune) bool { return r == '-' || r == '_' || r == '.' }

// compounds cuts text into words, and leaves sendEmail, e-mail and get_weather whole.
func compounds(text string) []string {
	return strings.FieldsFunc(fold(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !joinsWords(r) && r != '\''
	})
}

// spellings returns the parts of a compound and, if there are several, the one word that they make.
// A lone letter belongs to the part after it, so send-e-mail has the parts send, email and mail.
func spellings(compound string) (parts []string, joined string) {
	for piece := range strings.FieldsFuncSeq(compound, joinsWords) {
		parts = appendCamelCaseParts(parts, piece)
	}
	if len(parts) < 2 {
		return parts, ""
	}
	joined = strings.Join(parts, "")
	for i, part := range parts[:len(parts)-1] {
		if len(part) == 1 && unicode.IsLetter(rune(part[0])) {
			parts[i] += parts[i+1]
		}
	}
	return parts, joined
}

// appendCamelCaseParts splits sendEmail and HTTPServer, and leaves APIs and S3 whole.
func appendCamelCaseParts(parts []string, word string) []string {
	letters, start := []rune(word), 0
	lowerAt := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	for i := 1; i < len(letters); i++ {
		if !unicode.IsUpper(letters[i]) {
			continue
		}
		startsWord := lowerAt(i+1) && (letters[i+1] != 's' || lowerAt(i+2))
		if lowerAt(i-1) || startsWord {
			parts, start = append(parts, string(letters[start:i])), i
		}
	}
	return append(parts, string(letters[start:]))
}

// appendSpellings adds the words by which text can be found, each followed by a space.
func appendSpellings(words []byte, text string) []byte {
	for _, compound := range compounds(text) {
		parts, joined := spellings(compound)
		if joined != "" && joined != parts[0] {
			parts = append(parts, joined)
		}
		for _, part := range parts {
			words = append(append(words, part...), ' ')
		}
	}
	return words
}

// stems returns the words as the index has them, without stop words.
func stems(words ...string) (all []string) {
	for _, token := range analyzer.Analyze([]byte(strings.Join(words, " "))) {
		all = append(all, string(token.Term))
	}
	return all
}
