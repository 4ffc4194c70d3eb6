package plain

import "regexp"

// FormulaStarts are the characters with which a spreadsheet starts a formula.
const FormulaStarts = "-=+@"

// A spreadsheet may start a cell after a semicolon too.
var formula = regexp.MustCompile(`(^|;)([ "]*[` + FormulaStarts + `])`)

// Cell is Line for a label in a CSV file: it also puts an apostrophe before whatever could start a formula.
func Cell(s string) string { return formula.ReplaceAllString(Line(s), "$1'$2") }
