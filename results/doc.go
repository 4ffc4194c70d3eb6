// Package results turns evidence into verdicts, by pure functions.
//
// The numbers behind Outcome, Status and Grade, and the CBOR keys of every type,
// are part of the store's format: add to them, and never renumber.
package results

// Rules is the version of the rules in Classify and Judge. It changes whenever the same evidence
// could get another verdict. Grades have their own, quality.Version.
const Rules = 3

// RulesThatFindTheSite are the first under which a probe looked past the listed name.
const RulesThatFindTheSite = 3
