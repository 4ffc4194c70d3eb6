package siblings

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// This file holds what a Server Card, being public, must not give away. Its messages never
// quote the value.

var (
	ruleSecret      = audit.Error("mcp-secret", 0)
	rulePrivateHost = audit.Error("mcp-private-host", 0)

	issuedToken = regexp.MustCompile(`\b(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|AKIA[A-Z0-9]{16}|xox[abps]-[\w-]{20,}|AIza[\w-]{35}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})`)
	privateKey  = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----`)
	// issuedHints is a quick filter before issuedToken, which is slow.
	issuedHints = []string{"sk-", "k_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "AKIA", "xox", "AIza", "eyJ"}

	secretSuffixes   = []string{"token", "secret", "password", "passwd", "apikey", "accesskey", "privatekey", "secretkey"}
	placeholderWords = []string{"…", "...", "://", "your", "xxxx", "example", "placeholder", "changeme", "redacted", "oauth"}
	variableOrWallet = regexp.MustCompile(`^(?:[A-Z0-9]+(?:_[A-Z0-9]+)+|0x[0-9a-fA-F]{40})$`)
)

const (
	minSecret = 8
	// maxToken is more than an HTTP header may hold, so the patterns need read no further into a word.
	maxToken = 64 << 10
)

func (c checker) publicHost(values map[string]string, endpoint jsonview.Value) {
	template := endpoint.Text()
	u, err := url.Parse(expand(template, values))
	if err != nil || u.Hostname() == "" {
		return
	}
	host := format.Host(u)
	// A host that is still made of variables is the user's to choose.
	if strings.Contains(template, "{") && strings.Trim(host, anyValue+".") == "" {
		return
	}
	if format.IsPrivateHost(host) {
		c.Add(rulePrivateHost, endpoint, "the endpoint is on a private host, which clients cannot reach and a card must not name; give the public URL")
	}
}

func (c checker) secrets(root jsonview.Index) {
	// An input is a header or a variable: an object that names a value, or calls it secret.
	type input struct {
		secret bool
		values []jsonview.Value
	}
	var inputs [jsonview.MaxDepth + 2]input // by the depth of an open object's members
	report := func(value jsonview.Value) {
		c.Add(ruleSecret, value, "this looks like a credential, and a card is public; revoke it, and put a {variable} in its place")
	}
	root.Walk(func(depth int, nameValue, value jsonview.Value) {
		name, text := nameValue.Text(), value.Text()
		if value.Kind() == jsonview.Object {
			closed := inputs[depth+1]
			secret := closed.secret || isSecretName(name)
			for _, held := range closed.values {
				if secret && looksIssued(held.Text()) {
					report(held)
				}
			}
			inputs[depth+1] = input{}
		}
		open := &inputs[depth]
		switch {
		case holdsSecret(name, text):
			report(value)
		case text != "" && (name == "value" || name == "default"):
			open.values = append(open.values, value)
		case name == "name" && isSecretName(text), name == "isSecret" && string(value.Raw) == "true":
			open.secret = true
		}
	})
}

func holdsSecret(name, text string) bool {
	if len(text) < minSecret {
		return false
	}
	return privateKey.MatchString(text) || holdsIssuedToken(text) || isSecretName(name) && looksIssued(text) || urlHoldsSecret(text)
}

func holdsIssuedToken(text string) bool {
	if !containsAny(text, issuedHints) {
		return false
	}
	const shortest = len("AKIA") + 16
	for word := range strings.FieldsFuncSeq(text, endsToken) {
		if len(word) >= shortest && containsAny(word, issuedHints) &&
			slices.ContainsFunc(issuedToken.FindAllString(word[:min(len(word), maxToken)], 16), looksIssued) {
			return true
		}
	}
	return false
}

func endsToken(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' && r != '.'
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func isPlaceholder(text string) bool {
	return strings.ContainsAny(text, "{}<>$* \t\n\f\r") || containsAny(strings.ToLower(text), placeholderWords) ||
		len(text) <= maxToken && variableOrWallet.MatchString(text)
}

func urlHoldsSecret(text string) bool {
	if !strings.Contains(text, "://") || !strings.ContainsAny(text, "@?") {
		return false
	}
	u, err := url.Parse(expand(text, nil))
	if err != nil {
		return false
	}
	if password, _ := u.User.Password(); password != "" && password != anyValue && !isPlaceholder(password) {
		return true
	}
	for name, values := range u.Query() {
		if (name == "key" || isSecretName(name)) && slices.ContainsFunc(values, looksIssued) {
			return true
		}
	}
	return false
}

var separators = strings.NewReplacer("-", "", "_", "")

func isSecretName(name string) bool {
	name = separators.Replace(strings.ToLower(name))
	return name == "authorization" || slices.ContainsFunc(secretSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// looksIssued tells a credential from a word or a placeholder, such as "required" or "YOUR_KEY".
func looksIssued(text string) bool {
	credential := strings.TrimPrefix(strings.TrimPrefix(text, "Bearer "), "Basic ")
	return len(credential) >= minSecret && !isPlaceholder(credential) &&
		(strings.ContainsAny(credential, "0123456789=") || len(credential) >= 2*minSecret && credential != text)
}
