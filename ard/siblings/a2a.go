package siblings

import (
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

func (c checker) agentCard(card jsonview.Index) {
	for _, name := range [...]string{"name", "description", "version"} {
		c.Need(card, name, jsonview.String)
	}
	c.Need(card, "capabilities", jsonview.Object)
	c.Strings(c.Need(card, "defaultInputModes", jsonview.Array))
	c.Strings(c.Need(card, "defaultOutputModes", jsonview.Array))
	for skill := range c.Objects(c.Need(card, "skills", jsonview.Array)) {
		for _, name := range [...]string{"id", "name", "description"} {
			c.Need(skill, name, jsonview.String)
		}
		c.Strings(c.Need(skill, "tags", jsonview.Array))
	}

	switch interfaces := card.Get("supportedInterfaces"); {
	case interfaces.Exists():
		c.interfaces(c.Is(interfaces, "supportedInterfaces", jsonview.Array))
		c.absoluteURL(c.May(card, "url", jsonview.String))
		c.May(card, "protocolVersion", jsonview.String)
	case card.Get("url").Exists():
		c.absoluteURL(c.Need(card, "url", jsonview.String))
		c.Need(card, "protocolVersion", jsonview.String)
	case !c.Misspelt(ruleMissing, card, "supportedInterfaces"):
		c.Add(ruleMissing, card.Value, `the card gives no endpoint; add "supportedInterfaces" (v1.0), or "url" and "protocolVersion" (v0.3)`)
	}
	c.May(card, "preferredTransport", jsonview.String)
}

func (c checker) interfaces(list jsonview.Value) {
	if list.Exists() && !list.First().Exists() {
		c.Add(ruleValue, list, `"supportedInterfaces" is empty; list at least one`)
	}
	for item := range c.Objects(list) {
		url := c.Need(item, "url", jsonview.String)
		// A gRPC address is host:port.
		if binding := c.Need(item, "protocolBinding", jsonview.String); !strings.EqualFold(binding.Text(), "grpc") {
			c.absoluteURL(url)
		}
		c.Need(item, "protocolVersion", jsonview.String)
	}
}

func agentEndpoints(card jsonview.Index) []string {
	urls := appendText(nil, card.Get("url"))
	for _, name := range [...]string{"supportedInterfaces", "additionalInterfaces"} {
		for item := range card.Get(name).Elements() {
			urls = appendText(urls, item.Get("url"))
		}
	}
	return urls
}

func appendText(texts []string, v jsonview.Value) []string {
	if text := v.Text(); text != "" {
		return append(texts, text)
	}
	return texts
}
