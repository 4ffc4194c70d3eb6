package siblings

import (
	"regexp"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const registrationType = "https://eips.ethereum.org/EIPS/eip-8004#registration-v1"

var (
	ruleEndpoint = audit.Warning("service-endpoint")

	agentRegistry = regexp.MustCompile(`^[^:\s]+:[^:\s]+:[^:\s]+$`)
	// address is loose, since an endpoint may be a URI, a DID, an ENS name, an e-mail address or a wallet.
	address = regexp.MustCompile(`^(?:(?:[a-zA-Z][\w+.-]*:|[^\s/.]+\.)\S+|[[:alnum:]]{32,})$`)
)

func (c checker) registration(root jsonview.Index) {
	registrations := c.Need(root, "registrations", jsonview.Array)
	for item := range c.Objects(registrations) {
		// Chains other than Ethereum's name an agent with a string.
		if id := item.Get("agentId"); id.Kind() != jsonview.String || id.IsEmpty() {
			c.Need(item, "agentId", jsonview.Number)
		}
		if registry := c.Need(item, "agentRegistry", jsonview.String); registry.Exists() && !agentRegistry.Match(registry.Bytes()) {
			c.Add(ruleValue, registry, `"agentRegistry" is malformed; write <namespace>:<chainId>:<address>, like eip155:1:0x…`)
		}
	}
	// At a domain's well-known path, the registrations alone suffice.
	if !root.Get("type").Exists() && !root.Get("services").Exists() {
		return
	}

	if typ := c.Need(root, "type", jsonview.String); typ.Exists() && typ.Text() != registrationType {
		c.Add(ruleValue, typ, `"type" is wrong; write `+registrationType)
	}
	for _, name := range [...]string{"name", "description", "image"} {
		c.Need(root, name, jsonview.String)
	}
	for service := range c.Objects(c.Need(root, "services", jsonview.Array)) {
		c.Need(service, "name", jsonview.String)
		c.serviceEndpoint(c.Need(service, "endpoint", jsonview.String))
		c.May(service, "version", jsonview.String)
	}
	c.Need(root, "x402Support", jsonview.Boolean)
	c.Need(root, "active", jsonview.Boolean)
	c.Strings(c.May(root, "supportedTrust", jsonview.Array))
}

func (c checker) serviceEndpoint(endpoint jsonview.Value) {
	switch u := format.WebURL(endpoint.Text()); {
	case !endpoint.Exists():
	case !address.Match(endpoint.Bytes()):
		c.Add(ruleEndpoint, endpoint, `"endpoint" is not an address, and clients run no commands; give a URL, a DID, an ENS name or an e-mail address`)
	case u != nil && format.IsPrivateHost(format.Host(u)):
		c.Add(ruleEndpoint, endpoint, `"endpoint" is on a private host, which clients cannot reach; give the public URL`)
	}
}
