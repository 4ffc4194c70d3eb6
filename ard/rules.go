package ard

import (
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/internal/audit"
)

const toolAndCatalog = audit.Tool | audit.Catalog

// The rules for manifests, each with the verdicts that it fails besides spec. The codes are
// public: rows and reports count by them.
var (
	ruleEntries       = audit.Error("entries", toolAndCatalog)
	ruleEntryObject   = audit.Error("entry-object", toolAndCatalog)
	ruleIDMissing     = audit.Error("id-missing", toolAndCatalog)
	ruleNameMissing   = audit.Error("name-missing", audit.Tool)
	ruleTypeMissing   = audit.Error("type-missing", toolAndCatalog)
	ruleURN           = audit.Error("urn", audit.Tool)
	ruleURNSegment    = audit.Error("urn-segment", audit.Tool)
	ruleURNFQDN       = audit.Error("urn-fqdn", 0)
	ruleURLData       = audit.Error("url-data", toolAndCatalog)
	ruleFieldType     = audit.Error("field-type", toolAndCatalog)
	ruleMetadataValue = audit.Error("metadata-value", audit.Tool)
	ruleURLFormat     = audit.Error("url-format", audit.Catalog)
	ruleDateFormat    = audit.Error("date-format", audit.Catalog)
	ruleTypeSyntax    = audit.Error("type-syntax", 0)
	ruleQueriesType   = audit.Error("queries-type", audit.Tool)
	ruleTrustIdentity = audit.Error("trust-identity", audit.Tool)
	ruleTrustBinding  = audit.Error("trust-binding", 0)

	ruleTypeRenamed      = audit.Warning("type-renamed")
	ruleTypeParams       = audit.Warning("type-params")
	ruleTypeUnknown      = audit.Warning("type-unknown")
	ruleQueriesMissing   = audit.Warning("queries-missing")
	ruleQueriesCount     = audit.Warning("queries-count")
	ruleTrustShape       = audit.Warning("trust-shape")
	ruleTrustSubdomain   = audit.Warning("trust-subdomain")
	ruleCollections      = audit.Warning("collections")
	ruleLegacyPath       = audit.Warning("legacy-path")
	ruleForeignPublisher = audit.Warning("foreign-publisher")
	rulePlaceholder      = audit.Warning("placeholder")
	ruleURLPrivate       = audit.Warning("url-private")
	ruleNested           = audit.Warning("nested")
	ruleDuplicate        = audit.Warning("duplicate").Failing(audit.Catalog)
	ruleDigest           = audit.Warning("digest").Failing(audit.Catalog)

	ruleCatalogVersion = audit.Rule{Code: "catalog-version", Severity: finding.Note, Fails: audit.Catalog}
	ruleCatalogShape   = audit.Rule{Code: "catalog-shape", Severity: finding.Note, Fails: audit.Catalog}
)
