package fetch

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"strings"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// offer is what a handshake proposes. Most servers would choose HTTP/2 if they could, so it is
// offered only to one that has shown a sign of having nothing else.
type offer uint8

const (
	onlyHTTP1 offer = iota
	eitherHTTP
	onlyHTTP2
)

func (o offer) protocols() []string {
	return [...][]string{{"http/1.1"}, {"h2", "http/1.1"}, {"h2"}}[o]
}

// widen changes the offer of the session's next connections to the origin, and reports whether it was narrower.
func (s *Session) widen(o origin, to offer) bool {
	if !o.secure || s.offers[o] >= to {
		return false
	}
	if s.offers == nil {
		s.offers = map[origin]offer{}
	}
	s.offers[o] = to
	return true
}

// Recall prepares a second try. HAProxy, where it has only HTTP/2, agrees on no protocol and then
// hangs up without a word. That looks like any reset, so it gets no connection beyond the second try's.
func (s *Session) Recall(first *evidence.Try) {
	for _, f := range first.Fetches() {
		if last := f.Last(); f.Failure == evidence.Reset && last.TLS.NoALPN {
			if u := parseWebURL(last.URL); u != nil {
				s.widen(originOf(u), eitherHTTP)
			}
		}
	}
}

// refusesHTTP1 reports whether a handshake failed over the protocol that we offered. Go gives
// neither error a type that can be tested for.
func refusesHTTP1(err error) bool {
	const noApplicationProtocol = tls.AlertError(120)
	if remote, ok := errors.AsType[*net.OpError](err); ok {
		return remote.Err.Error() == noApplicationProtocol.Error()
	}
	return err != nil && strings.HasSuffix(err.Error(), "server selected unadvertised ALPN protocol")
}

// opensHTTP2 looks for a short SETTINGS or GOAWAY frame on stream 0 (RFC 9113, 4.1).
func opensHTTP2(start []byte) bool {
	const frameHeader, settings, goAway = 9, 4, 7
	return len(start) >= frameHeader && start[0] == 0 && (start[3] == settings || start[3] == goAway) && binary.BigEndian.Uint32(start[5:]) == 0
}
