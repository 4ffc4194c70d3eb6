package explain

import "github.com/ardprobe/ardprobe/ard/finding"

// Fault is a kind of finding, in plain words.
type Fault struct {
	Severity finding.Severity `json:"severity"`
	Words    string           `json:"words"`
}

var faults = map[string]Fault{
	"json":              {finding.Error, "The file is not plain JSON in UTF-8"},
	"entries":           {finding.Error, "The manifest has no list of entries"},
	"entry-object":      {finding.Error, "An entry is not a JSON object"},
	"id-missing":        {finding.Error, "An entry has no identifier"},
	"name-missing":      {finding.Error, "An entry has no display name"},
	"type-missing":      {finding.Error, "An entry does not say what kind it is"},
	"urn":               {finding.Error, "An identifier is not in ARD's form"},
	"urn-segment":       {finding.Error, "A part of an identifier is not in the allowed form"},
	"urn-fqdn":          {finding.Error, "An identifier does not name a full domain"},
	"url-data":          {finding.Error, "An entry needs either an address or inline data, and has both or neither"},
	"field-type":        {finding.Error, "A field holds the wrong kind of value"},
	"metadata-value":    {finding.Error, "A metadata value is not a simple one"},
	"url-format":        {finding.Error, "An address is malformed"},
	"date-format":       {finding.Error, "A date is malformed"},
	"type-syntax":       {finding.Error, "An entry's kind is not written as a media type"},
	"queries-type":      {finding.Error, "The example searches are not a list of texts"},
	"trust-identity":    {finding.Error, "A claim of trust names no identity"},
	"trust-binding":     {finding.Error, "A claim of trust names another domain than the entry's"},
	"artifact-missing":  {finding.Error, "A file that an entry points to cannot be fetched"},
	"artifact-digest":   {finding.Error, "A file that an entry points to does not match its checksum"},
	"artifact-type":     {finding.Error, "A file that an entry points to is not of the stated kind"},
	"trust-unresolved":  {finding.Error, "A claimed identity cannot be looked up"},
	"trust-key":         {finding.Error, "A claimed identity has no usable key"},
	"trust-signature":   {finding.Error, "A signature does not verify"},
	"type-renamed":      {finding.Warning, "An entry's kind goes by an old name"},
	"type-params":       {finding.Warning, "An entry's kind has unexpected parameters"},
	"type-unknown":      {finding.Warning, "An entry's kind is not a standard one"},
	"queries-missing":   {finding.Warning, "An entry gives no example searches"},
	"queries-count":     {finding.Warning, "An entry gives too few or too many example searches"},
	"trust-shape":       {finding.Warning, "A claim of trust is not in the expected form"},
	"trust-subdomain":   {finding.Warning, "A claim of trust names another host of the entry's domain"},
	"trust-host":        {finding.Warning, "The manifest's own claim of trust names no identity, or a stranger's"},
	"collections":       {finding.Warning, "The manifest uses “collections”, which ARD has dropped"},
	"legacy-path":       {finding.Warning, "The manifest is in the older file, ai-catalog.json, and not in ard.json"},
	"foreign-publisher": {finding.Warning, "An entry is in the name of another site"},
	"nested":            {finding.Warning, "A manifest inside this one has a fault"},
	"placeholder":       {finding.Warning, "An entry still has a name from an example, such as example.com"},
	"url-private":       {finding.Warning, "An entry points to a private address, such as localhost"},
	"duplicate":         {finding.Warning, "An entry is listed twice"},
	"digest":            {finding.Warning, "A checksum is malformed or wrong"},
	"artifact-version":  {finding.Warning, "An entry and the file that it points to give different versions"},
	"endpoint-mismatch": {finding.Warning, "An entry and the file that it points to give different addresses"},
	"catalog-version":   {finding.Note, "The manifest lacks the version that the older AI Catalog format asks for"},
	"catalog-shape":     {finding.Note, "The manifest departs from the older AI Catalog format"},
}

// Finding explains the code by which a row counts a finding.
func Finding(code string) Fault {
	if fault, ok := faults[code]; ok {
		return fault
	}
	return Fault{finding.Warning, "Another fault"}
}
