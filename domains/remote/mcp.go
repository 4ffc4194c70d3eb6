package remote

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	officialMCPRegistry = "https://registry.modelcontextprotocol.io"
	mcpServersPath      = "/v0.1/servers"
)

// mcpRegistry is the official MCP registry, or a mirror of it.
type mcpRegistry struct{ servers *url.URL }

// parseMCPRegistry takes a mirror's base URL or that of its servers, and "" for the official registry.
func parseMCPRegistry(mirror string) (mcpRegistry, error) {
	u, err := parseService(cmp.Or(mirror, officialMCPRegistry), "takes nothing after the colon, or a mirror's URL, as in mcp-registry:https://mirror.example")
	if err != nil {
		return mcpRegistry{}, fmt.Errorf("mcp-registry: %w", err)
	}
	switch u.Path = strings.TrimRight(u.Path, "/"); path.Base(u.Path) {
	case "servers":
	case "v0", "v0.1":
		u.Path += "/servers"
	default:
		u.Path += mcpServersPath
	}
	return mcpRegistry{u}, nil
}

type mcpPage struct {
	Servers []struct {
		Server *struct {
			Remotes []struct {
				URL string `json:"url"`
			} `json:"remotes"`
		} `json:"server"`
		Meta struct {
			Official struct {
				Status string `json:"status"`
			} `json:"io.modelcontextprotocol.registry/official"`
		} `json:"_meta"`
	} `json:"servers"`
	Metadata *struct {
		NextCursor string `json:"nextCursor"`
	} `json:"metadata"`
}

// remoteHost does without url.Parse, which rejects a template such as {port} anywhere in the authority.
var remoteHost = regexp.MustCompile(`^(?i:https?)://(?:[^/?#]*@)?([^/?#:]+)`)

func (m mcpRegistry) open(c *client, remote *domains.Remote) (io.ReadCloser, error) {
	var list hosts
	var servers, withRemotes, hostless int
	c.expectSlowPages()
	err := eachPage(maxPages, func(cursor string) (string, error) {
		u := withQuery(m.servers, url.Values{"limit": {"100"}, "version": {"latest"}})
		if cursor != "" {
			u = withQuery(u, url.Values{"cursor": {cursor}})
		}
		page, err := call[mcpPage](c, u, nil)
		if err != nil {
			return "", err
		}
		if page.Servers == nil || page.Metadata == nil {
			return "", unexpected("servers or metadata is missing")
		}
		for _, item := range page.Servers {
			if item.Server == nil {
				return "", unexpected("an item has no server")
			}
			// The registry deletes spam and malware.
			if item.Meta.Official.Status == "deleted" {
				continue
			}
			servers, withRemotes = servers+1, withRemotes+min(1, len(item.Server.Remotes))
			for _, r := range item.Server.Remotes {
				if host := remoteHost.FindStringSubmatch(r.URL); host == nil || strings.Contains(host[1], "{") || !list.add(host[1]) {
					hostless++
				} else {
					// A server at mcp.example.com is often listed in the manifest of example.com.
					name, _ := domains.Normalize(host[1])
					list.add(evidence.RegistrableDomain(name))
				}
			}
		}
		return page.Metadata.NextCursor, nil
	})
	remote.Notes = []string{fmt.Sprintf("servers: %d, of which remote: %d; URLs left out for a host that is a template or no domain: %d", servers, withRemotes, hostless)}
	if c.keepsEarlierPages(err) && list.seen != nil {
		remote.Incomplete, remote.Notes, err = err, append(remote.Notes, "incomplete: "+err.Error()), nil
	}
	return list.reader(), err
}
