package fetch

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Clip cuts a site's text to the length that evidence keeps.
func Clip(text string) string { return strings.Clone(text[:min(len(text), evidence.MaxURL)]) }

const (
	httpPort  = 80
	httpsPort = 443
)

// origin is what one connection, and one robots.txt, is good for.
type origin struct {
	secure bool
	host   string
	port   uint16
}

// originOf gives port 0 for a port out of range.
func originOf(u *url.URL) origin {
	o := origin{secure: u.Scheme == "https", host: strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), port: httpPort}
	if o.secure {
		o.port = httpsPort
	}
	if u.Port() != "" {
		o.port = 0
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err == nil {
			o.port = uint16(port)
		}
	}
	return o
}

func (o origin) String() string { return net.JoinHostPort(o.host, strconv.Itoa(int(o.port))) }

// parseWebURL returns nil for anything that is not an http or https URL.
func parseWebURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || len(text) > evidence.MaxURL || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return nil
	}
	if o := originOf(u); o.host == "" || o.port == 0 {
		return nil
	}
	return u
}
