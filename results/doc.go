// Package results holds what a probe observed, and the pure functions that turn it into a verdict.
//
// The numbers behind Route, Outcome, Status, Reason and Kind, and the CBOR keys of every type,
// are part of the store's format: add to them, and never renumber.
package results

// Rules is the version of the rules in Classify and Judge. It changes whenever the same evidence
// could get another verdict.
const Rules = 2
