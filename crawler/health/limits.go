package health

// Limits are those of this machine and its network that have held work back. Each is zero if it has not.
type Limits struct {
	// OpenFiles is the limit on open files.
	OpenFiles int
	// DNSRate is the queries a second that the resolver was found to bear.
	DNSRate int
	// Link says that connections to sites that had answered failed or were slow.
	Link bool
}

// Limits returns those met so far.
func (m *Monitor) Limits() Limits {
	limits := Limits{DNSRate: int(m.dnsRate.Load()), Link: m.linkSlowed.Load()}
	if m.Slots.heldBackBy(byOpenFiles) {
		limits.OpenFiles = openFileLimit()
	}
	return limits
}
