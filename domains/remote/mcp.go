package remote

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/ardprobe/ardprobe/domains"
)

var mcpServers = url.URL{
	Scheme: "https", Host: "registry.modelcontextprotocol.io", Path: "/v0.1/servers", RawQuery: "limit=100&version=latest",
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

func openMCPRegistry(c *client, remote *domains.Remote) (io.ReadCloser, error) {
	var list hosts
	var servers, withRemotes, hostless int
	err := eachPage(maxPages, func(cursor string) (string, error) {
		u := &mcpServers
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
				}
			}
		}
		return page.Metadata.NextCursor, nil
	})
	remote.Notes = []string{fmt.Sprintf("servers: %d, of which remote: %d; URLs left out for a host that is a template or no domain: %d", servers, withRemotes, hostless)}
	return list.reader(), err
}
